import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import lunr from 'lunr';
import { expect, onTestFinished, test } from 'vitest';
import { build, publish } from '../../src/api/index.ts';
import { buildRegistry } from '../../src/build/build-registry.ts';
import { computeSha256 } from '../../src/format/digest.ts';
import { discoverItems } from '../../src/format/discovery/discover.ts';
import { fetchPreviousBuild } from '../../src/publish/previous-build.ts';
import { createHeadSnapshot } from '../../src/sources/directory/checkout.ts';
import { generateLessons } from '../bench/corpus.ts';
import { createFixtureDirectory, createTempDirectory, readFiles } from '../support/files.ts';
import { commitFiles, execGit } from '../support/git.ts';
import { startGitServer, startHttpServer } from '../support/git-server.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createUser } from '../support/user.ts';

const FILES = {
  'lessons/git/stash.md': renderLesson(
    'Untracked files',
    'description: Loses work\ntags: [tool:vcs]\nmatch:\n  keywords: [shelve it]',
    'Bodyword',
  ),
  'lessons/old-stash.md': renderLesson('Archived', 'status: archived'),
  'lessons/pdf.md': renderLesson('Lesson'),
  'skills/pdf/SKILL.md': renderSkill('pdf'),
};

async function buildFiles(dir) {
  const { out } = await build({ dir, out: createTempDirectory() });
  return readFiles(out);
}

function searchWithLunr(files, query) {
  return JSON.parse(files['manifest.json'])
    .lunr.flatMap((entry) => {
      const json = files[`lunr/${entry.key}.json`];
      expect(entry).toMatchObject({ sha256: computeSha256(json), size: Buffer.byteLength(json) });
      return lunr.Index.load(JSON.parse(json)).search(query);
    })
    .map(({ ref }) => ref)
    .sort();
}

test('stock lunr finds an item by id, title, description, tag and keyword', async () => {
  const files = await buildFiles(createFixtureDirectory(FILES));
  for (const query of ['stash', 'git/stash', 'title:untracked', 'description:losing', 'tags:vcs', 'keywords:shelve'])
    expect(searchWithLunr(files, query), query).toEqual(['lesson:git/stash']);
  expect(searchWithLunr(files, 'id:pdf')).toEqual(['lesson:pdf', 'skill:pdf']);
  expect(searchWithLunr(files, 'bodyword')).toEqual([]);
});

test('the example in the manual prints what it says, on the starter registry', async () => {
  const [, example] = /```js\n(.*?)```/s.exec(readFileSync('docs/publishing.md', 'utf8'));
  const { out } = await build({ dir: 'registry', out: createTempDirectory() });
  const env = { NODE_PATH: resolve('node_modules') };
  const stdout = execFileSync(process.execPath, ['-e', example], { cwd: out, env, encoding: 'utf8' });
  expect(stdout).toBe(example.split('// ').at(-1));
});

test('sync requests no lunr file from a static build', async () => {
  const { out } = await build({ dir: createFixtureDirectory(FILES), out: createTempDirectory() });
  const paths = [];
  const server = await startHttpServer(({ url }, response) => {
    paths.push(url);
    if (url.includes('info/refs')) response.writeHead(404).end();
    else response.end(readFileSync(join(out, url)));
  });
  onTestFinished(server.stop);
  expect(await createUser().lessons('sync', server.url, '--name', 'team')).toMatchObject({ status: 0 });
  expect(paths.join()).toContain('/index/');
  expect(paths.join()).not.toContain('lunr');
});

test('publish pushes the lunr files to a branch that sync does not fetch, and an edit rebuilds one', async () => {
  const server = await startGitServer();
  onTestFinished(server.stop);
  const { dir, bare, url, push } = server.host('team', generateLessons(140));
  await publish({ dir });
  commitFiles(dir, { 'registry/lessons/topic1/lesson-1.md': renderLesson('Stash') });
  push();

  const findPublished = (await fetchPreviousBuild(dir, 'origin')).lunrIndex;
  const reused = new Set();
  const lunrIndex = async (key) => {
    const bytes = await findPublished(key);
    reused.add(bytes);
    return bytes;
  };
  const { lunrIndexes } = await buildRegistry(await discoverItems(await createHeadSnapshot(dir)), {
    segment: async () => undefined,
    lunrIndex,
  });
  expect([...lunrIndexes.values()].map((bytes) => reused.has(bytes)).sort()).toEqual([false, true, true, true]);

  expect((await publish({ dir })).outcome).toBe('published');
  expect((await publish({ dir })).outcome).toBe('unchanged');
  const checkout = createTempDirectory();
  execGit(checkout, 'clone', '--quiet', '--branch=lessons-lunr', bare, '.');
  expect(searchWithLunr(readFiles(checkout), 'title:stash')).toContain('lesson:topic1/lesson-1');
  expect(execGit(bare, 'ls-tree', '--name-only', 'lessons-index')).toBe('index\nmanifest.json');

  const requestBodies = [];
  server.intercept = (request) => void request.on('data', (chunk) => requestBodies.push(chunk));
  // An abbreviated commit that is no branch tip makes sync download the history of the source branches.
  for (const source of [url, `${url}#${execGit(dir, 'rev-parse', '--short=10', 'HEAD~')}`])
    expect(await createUser().lessons('sync', source)).toMatchObject({ status: 0 });
  expect(requestBodies.join('')).toContain(execGit(bare, 'rev-parse', 'lessons-index'));
  expect(requestBodies.join('')).not.toContain(execGit(bare, 'rev-parse', 'lessons-lunr'));
});
