import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, expect, test, vi } from 'vitest';
import { publishIndex } from '../../src/api/publish.ts';
import { partitionIntoBuckets } from '../../src/build/buckets.ts';
import { buildRegistry } from '../../src/build/build-registry.ts';
import { discoverItems } from '../../src/format/discovery/discover.ts';
import { fetchPreviousBuild } from '../../src/publish/previous-build.ts';
import { pushIndex } from '../../src/publish/push-index.ts';
import { createHeadSnapshot } from '../../src/sources/directory/checkout.ts';
import { generateLessons } from '../bench/corpus.ts';
import { addMaintainerCheckout, createRegistry } from '../contribute/support.ts';
import { copyDirectory, createTempDirectory, readFiles } from '../support/files.ts';
import { execGit } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';

// Enough for four buckets.
const FILES = generateLessons(140);
const [FIRST] = Object.keys(FILES);

let template;
beforeAll(async () => {
  template = createRegistry(FILES);
  await publishIndex({ dir: template.dir });
  template.change({ [FIRST]: renderLesson('Edited') });
});

/** Returns a copy of a registry in which one lesson was edited after the last publish. */
function copyEditedRegistry() {
  const root = copyDirectory(dirname(template.bare));
  return addMaintainerCheckout({ bare: join(root, 'team.git'), dir: join(root, 'checkout') });
}

function cloneRegistry({ bare }, ...flags) {
  const dir = createTempDirectory();
  execGit(dir, 'clone', '--quiet', '--single-branch', ...flags, pathToFileURL(bare).href, '.');
  return dir;
}

/** Publishes from `dir`, and asserts that publishing without an existing index branch gives the same commit. */
async function expectFreshBuildCommit(registry, dir) {
  expect((await publishIndex({ dir })).outcome).toBe('published');
  const updated = execGit(registry.bare, 'rev-parse', 'lessons-index');
  execGit(registry.bare, 'fsck', '--strict');
  execGit(registry.bare, 'config', 'receive.maxInputSize', '0');
  execGit(registry.bare, 'branch', '-D', 'lessons-index');
  await publishIndex({ dir: cloneRegistry(registry) });
  expect(execGit(registry.bare, 'rev-parse', 'lessons-index')).toBe(updated);
}

test('after one edit, a new checkout reads and indexes one bucket, and reuses the others from the branch', async () => {
  const dir = cloneRegistry(copyEditedRegistry());
  const previous = await fetchPreviousBuild(dir, 'origin');
  const reused = new Set();
  const segment = async (key) => {
    const bytes = await previous.segment(key);
    reused.add(bytes);
    return bytes;
  };
  const discovery = await discoverItems(await createHeadSnapshot(dir));
  const read = vi.spyOn(discovery.snapshot, 'read');
  const { segments } = await buildRegistry(discovery, { ...previous, segment });
  expect([...segments.values()].map((bytes) => reused.has(bytes)).sort()).toEqual([false, true, true, true]);
  const editedBucket = partitionIntoBuckets(discovery.found).find((groups) =>
    groups.some(([{ main }]) => main === FIRST),
  );
  expect(read.mock.calls.flat()).toEqual(editedBucket.map(([{ main }]) => main));
});

test('a server with default settings keeps a large index in packs, also after an update', async () => {
  const registry = createRegistry({ 'README.md': 'Empty' });
  const files = new Map([['index/unchanged', randomBytes(600_000)]]);
  for (const round of [1, 2]) {
    registry.change({ 'README.md': `Round ${round}` });
    const commit = execGit(registry.dir, 'rev-parse', 'HEAD');
    await pushIndex(registry.dir, { commit, remote: 'origin', files: files.set('index/changed', randomBytes(1000)) });
    const oids = execGit(registry.bare, 'ls-tree', '--format=%(objectname)', 'lessons-index:index').split('\n');
    const isLoose = (oid) => existsSync(join(registry.bare, 'objects', oid.slice(0, 2), oid.slice(2)));
    expect(oids.map(isLoose)).toEqual([false, false]);
  }
});

test.each([
  ['full', []],
  ['shallow', ['--depth=1']],
])('a %s checkout sends only what changed, and the commit equals that of a clean build', async (_, flags) => {
  const registry = copyEditedRegistry();
  const segmentBytes = Number(/(\d+)\t/.exec(execGit(registry.bare, 'ls-tree', '--long', 'lessons-index:index'))[1]);
  execGit(registry.bare, 'config', 'receive.maxInputSize', String(segmentBytes));
  await expectFreshBuildCommit(registry, cloneRegistry(registry, ...flags));
});

test.each([
  ['segments are altered', (path, text) => (path.startsWith('index/') ? `${text}x` : undefined)],
  ['segments are missing', (path) => (path.startsWith('index/') ? null : undefined)],
  [
    'titles are altered',
    (path, text) => (path === 'manifest.json' ? text.replaceAll('"title":"', '"title":"x') : undefined),
  ],
  ['manifest is not JSON', (path) => (path === 'manifest.json' ? '{' : undefined)],
])('a branch whose %s is repaired', async (_, corruptFile) => {
  const registry = copyEditedRegistry();
  const files = Object.entries(readFiles(cloneRegistry(registry, '--branch=lessons-index')));
  const changes = files.map(([path, text]) => [path, corruptFile(path, text)]).filter(([, text]) => text !== undefined);
  registry.change(Object.fromEntries(changes), 'lessons-index');
  await expectFreshBuildCommit(registry, cloneRegistry(registry));
});
