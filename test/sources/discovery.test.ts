import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { packTar } from 'modern-tar';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createTarball } from '../../src/format/archive.ts';
import { computeSha256 } from '../../src/format/digest.ts';
import { limits } from '../../src/format/limits.ts';
import { extractArchive } from '../../src/sources/discovery/extract-archive.ts';
import { parseDiscoveryIndex } from '../../src/sources/discovery/parse-index.ts';
import { createRepository } from '../support/git.ts';
import { startHttpServer } from '../support/git-server.ts';
import { renderSkill } from '../support/items.ts';
import { createUser } from '../support/user.ts';
import { captureError, createClient, stopAfterTest, stubGitConfig } from './fetch-helpers.ts';

const DIRECTORY = '/.well-known/agent-skills';
const FUZZ_OPTIONS = { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 100) };
const SKILL_FILES = { 'SKILL.md': 'S', 'scripts/run': '#!/bin/sh' };

const createGitArchive = (format, files) =>
  execFileSync('git', ['archive', `--format=${format}`, 'HEAD'], { cwd: createRepository(files) });

/** Returns a tar.gz with a SKILL.md and one more entry per header. */
async function createTarballWithHeaders(...headers) {
  const entries = [{ name: 'SKILL.md' }, ...headers].map((header) => ({ header: { size: 0, ...header } }));
  return gzipSync(await packTar(entries));
}

/** Serves `artifacts`, keyed by skill name: a string as `skill-md`, and bytes as `archive`. Other paths return HTML. */
async function serveSite(artifacts) {
  const site = { artifacts, requests: [], editEntry: (entry) => entry };
  const { url } = await stopAfterTest(
    startHttpServer((request, response) => {
      site.requests.push(request.url);
      const skills = Object.entries(artifacts).map(([name, content]) => {
        const type = typeof content === 'string' ? 'skill-md' : 'archive';
        return site.editEntry({ name, type, url: name, digest: `sha256:${computeSha256(content)}` });
      });
      const body =
        { ...artifacts, 'index.json': JSON.stringify({ skills }) }[request.url.replace(`${DIRECTORY}/`, '')] ??
        '<html>';
      const etag = `"${computeSha256(body)}"`;
      response.writeHead(request.headers['if-none-match'] === etag ? 304 : 200, { etag }).end(body);
    }),
  );
  return Object.assign(site, { url });
}

test('a site provides markdown, tar.gz and zip skills, and later fetches download only what changed', async () => {
  const site = await serveSite({
    a: 'A',
    tar: createGitArchive('tar.gz', SKILL_FILES),
    zip: createGitArchive('zip', SKILL_FILES),
  });
  const client = createClient();
  const { revision, snapshot } = await client.fetch(site.url);
  for (const name of ['tar', 'zip'])
    expect(snapshot.files.get(`registry/skills/${name}/scripts/run`).executable).toBe(process.platform !== 'win32');
  site.requests.length = 0;
  expect(await client.fetch(site.url, { known: revision })).toBe('unchanged');
  expect(site.requests.splice(0)).toEqual([`${DIRECTORY}/index.json`]);

  site.artifacts.a = 'B';
  const expected = {
    'registry/skills/a/SKILL.md': 'B',
    'registry/skills/tar/SKILL.md': 'S',
    'registry/skills/tar/scripts/run': '#!/bin/sh',
    'registry/skills/zip/SKILL.md': 'S',
    'registry/skills/zip/scripts/run': '#!/bin/sh',
  };
  expect(await client.fetchFiles(site.url)).toEqual(expected);
  expect(site.requests).toEqual([`${DIRECTORY}/index.json`, `${DIRECTORY}/a`]);
  expect(await client.fetchFiles(site.url, { offline: true })).toEqual(expected);
  for (const name of readdirSync(join(client.store, 'discovery')))
    if (name !== 'state') writeFileSync(join(client.store, 'discovery', name), 'corrupt');
  expect(await client.fetchFiles(site.url)).toEqual(expected);
});

test('a site is found when the git executable reads its HTML page as an empty repository', async () => {
  const { url } = await serveSite({ a: 'A' });
  stubGitConfig({ 'http.extraHeader': 'X-Test: 1' });
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await createClient().fetchFiles(url)).toEqual({ 'registry/skills/a/SKILL.md': 'A' });
});

test('an artifact that differs from its digest fails the fetch', async () => {
  const site = await serveSite({ a: 'A' });
  site.editEntry = (entry) => ({ ...entry, digest: `sha256:${computeSha256('B')}` });
  expect(await captureError(createClient().fetch(site.url))).toMatchObject({ code: 'digest-mismatch' });
});

test('sync installs the valid skills of a site and reports the others', async () => {
  const site = await serveSite({
    good: renderSkill('good'),
    linked: gzipSync(
      await packTar([
        { header: { name: 'SKILL.md', size: renderSkill('linked').length }, body: renderSkill('linked') },
        { header: { name: 'outside', size: 0, type: 'symlink', linkname: '../good/SKILL.md' } },
      ]),
    ),
    unsafe: await createTarballWithHeaders({ name: '../good/x' }),
    future: 'F',
  });
  site.editEntry = (entry) => (entry.name === 'future' ? { ...entry, type: 'plugin' } : entry);
  const user = createUser();
  const { status, stdout, stderr } = await user.lessons('sync', site.url, '--name', 'site');
  expect(readdirSync(join(user.agents, 'skills')).filter((name) => !name.startsWith('.'))).toEqual(['good', 'linked']);
  expect(readdirSync(join(user.agents, 'skills', 'linked'))).toEqual(['SKILL.md']);
  expect(stdout + stderr).toMatch(/linked\/outside/);
  expect(stdout + stderr).toMatch(/outside the skill's directory/);
  expect(stdout + stderr).toMatch(/has type "plugin"/);
  expect(status).toBe(3);
});

test.each([
  [[{ name: '../a' }]],
  [[{ name: '/a' }]],
  [[{ name: 'a\\..\\..\\b' }]],
  [[{ name: './SKILL.md' }]],
  [[{ name: 'a', type: 'fifo' }]],
])('an archive with %j is rejected', async (headers) => {
  expect(await captureError(extractArchive(await createTarballWithHeaders(...headers)))).toMatchObject({
    code: 'bad-file',
  });
});

test('a link inside an archive becomes a copy of its target', async () => {
  const archive = await createTarballWithHeaders(
    { name: './docs/a', type: 'symlink', linkname: '../SKILL.md' },
    { name: './docs/b', type: 'link', linkname: './SKILL.md' },
    { name: 'copy', type: 'symlink', linkname: 'docs' },
  );
  const files = await extractArchive(archive);
  expect([...files.keys()]).toEqual(['SKILL.md', 'docs/a', 'docs/b', 'copy/a', 'copy/b']);
  expect([...files.values()].filter(({ kind }) => kind)).toEqual([]);
});

test.each([
  ['symlink', 'missing'],
  ['symlink', '../other/SKILL.md'],
  ['symlink', '/SKILL.md'],
  ['symlink', 'a'],
  ['link', '../SKILL.md'],
])('a %s to %s stays unresolved, and the other files are kept', async (type, linkname) => {
  const files = await extractArchive(await createTarballWithHeaders({ name: 'a', type, linkname }));
  expect([...files].map(([path, { kind }]) => [path, kind])).toEqual([
    ['SKILL.md', undefined],
    ['a', 'symlink'],
  ]);
});

test.each(['tar.gz', 'zip'])('a %s archive over the item limits is rejected', async (format) => {
  const archive = createGitArchive(format, { ...SKILL_FILES, large: 'x'.repeat(2000) });
  const original = { ...limits };
  onTestFinished(() => void Object.assign(limits, original));
  for (const reducedLimit of [{ itemBytes: 1000 }, { itemFiles: 2 }]) {
    Object.assign(limits, original, reducedLimit);
    expect(await captureError(extractArchive(archive))).toMatchObject({ code: 'too-large' });
  }
});

test('a corrupt archive is rejected, or yields only paths inside the skill', async () => {
  const tar = await packTar(
    Object.entries(SKILL_FILES).map(([name, body]) => ({ header: { name, size: body.length }, body })),
  );
  const formats = [
    [createGitArchive('zip', SKILL_FILES), Buffer.from],
    [tar, gzipSync],
    [await createTarball([{ path: 'SKILL.md', data: Buffer.from('S') }]), Buffer.from],
  ];
  const edits = fc.array(fc.tuple(fc.nat(1200), fc.constantFrom(0, 46, 47, 92, 255)), { maxLength: 4 });
  const property = fc.asyncProperty(fc.constantFrom(...formats), edits, async ([original, encode], byteEdits) => {
    const bytes = Buffer.from(original);
    for (const [offset, value] of byteEdits) bytes[offset % bytes.length] = value;
    const result = await extractArchive(encode(bytes)).catch((error) => error);
    if (result instanceof Map) expect([...result.keys()].join('\n')).not.toMatch(/^\/|(^|\/)\.\.(\/|$)/m);
    else expect(result.code).toMatch(/^(bad-file|too-large)$/);
  });
  await fc.assert(property, FUZZ_OPTIONS);
});

test('any index is rejected with a code, or yields safe names, https URLs and digests', () => {
  const anyOr = (...values) =>
    fc.oneof({ arbitrary: fc.constantFrom(...values), weight: 6 }, fc.jsonValue({ maxDepth: 1 }));
  const entry = fc.record({
    name: anyOr('a', 'b', 'c', 'A', '..', 'a/b'),
    type: anyOr('skill-md', 'archive'),
    url: anyOr('a.md', '//cdn.example.com/a', 'http://example.com/a', 'file:///a', 'https://me:pw@example.com/a'),
    digest: anyOr(`sha256:${'a'.repeat(64)}`, 'sha256:../a'),
  });
  const index = fc.oneof(fc.record({ skills: fc.array(fc.option(entry), { maxLength: 2 }) }), fc.jsonValue());
  const property = fc.property(index, (value) => {
    let entries;
    try {
      entries = parseDiscoveryIndex(JSON.stringify(value), new URL(`https://example.com${DIRECTORY}/index.json`));
    } catch (error) {
      return void expect(error.code).toBe('bad-manifest');
    }
    for (const { name, error, url, sha256 } of entries) {
      expect(name).not.toMatch(/[/\\]|^\.*$/);
      if (!error) expect(`${sha256} ${url}`).toMatch(/^a{64} https:\/\/[^@/]+\//);
    }
  });
  fc.assert(property, FUZZ_OPTIONS);
});
