import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { computeSha256 } from '../../src/format/digest.ts';
import { limits } from '../../src/format/limits.ts';
import { createFixtureDirectory, readFiles, writeFiles } from '../support/files.ts';
import { startHttpServer } from '../support/git-server.ts';
import { createBuildFiles, getExpectedContents, SEGMENT_KEY } from './build-fixtures.ts';
import { captureError, createClient, stopAfterTest } from './fetch-helpers.ts';

const LESSON = 'registry/lessons/git/a.md';

/** Serves `site.files` under /site, gzipped. */
async function startSite(files, getHeaders = (body) => ({ etag: `"${computeSha256(body)}"` })) {
  const site = { files, log: [], respondToMissing: (response) => response.writeHead(404).end() };
  const { url } = await stopAfterTest(
    startHttpServer((request, response) => {
      const path = request.url.replace('/site/', '');
      const body = site.files[path];
      const headers = body === undefined ? {} : getHeaders(body);
      if (body === undefined) site.respondToMissing(response);
      else if (request.headers['if-none-match'] === headers.etag) response.writeHead(304).end();
      else response.writeHead(200, { ...headers, 'content-encoding': 'gzip' }).end(gzipSync(body));
      site.log.push(`${response.statusCode} ${path}`);
    }),
  );
  return Object.assign(site, { origin: url, url: `${url}/site` });
}

test.each(['server', 'directory'])('a build in a %s yields its items, commit and index', async (location) => {
  const files = createBuildFiles();
  const source = location === 'directory' ? createFixtureDirectory(files) : (await startSite(files)).url;
  const client = createClient();
  const { revision, snapshot, prebuilt } = await client.fetch(source, { commit: 'a'.repeat(40) });
  expect([revision, snapshot.commit]).toEqual([computeSha256(files['manifest.json']), 'c'.repeat(40)]);
  expect(snapshot.files.get('registry/skills/s/run')).toEqual({
    kind: 'file',
    executable: true,
    version: computeSha256('#!'),
  });
  expect(await client.fetchFiles(source)).toEqual(getExpectedContents());
  const lookup = await prebuilt();
  expect([String(await lookup(SEGMENT_KEY)), await lookup(computeSha256('other'))]).toEqual(['segment', undefined]);
  expect(await client.fetch(source, { known: revision })).toBe('unchanged');
});

test('an update check is one conditional request, and an update fetches only changed files and prunes old ones', async () => {
  const site = await startSite(createBuildFiles('old text'));
  const client = createClient();
  await client.fetchFiles(site.url);
  site.log.length = 0;
  expect(await client.fetch(site.url, { known: computeSha256(site.files['manifest.json']) })).toBe('unchanged');
  site.files = createBuildFiles('new text');
  expect(await client.fetchFiles(site.url)).toEqual(getExpectedContents('new text'));
  expect(await client.fetchFiles(site.url, { offline: true })).toEqual(getExpectedContents('new text'));
  expect(site.log).toEqual(['304 manifest.json', '200 manifest.json', `200 content/${computeSha256('new text')}`]);
  expect(Object.values(readFiles(client.store))).not.toContain('old text');
});

test('a second upload within the same second is not hidden by an mtime-based ETag', async () => {
  const now = new Date().toUTCString();
  const site = await startSite(createBuildFiles('one'), () => ({
    etag: '"time-size"',
    'last-modified': now,
    date: now,
  }));
  const client = createClient();
  await client.fetchFiles(site.url);
  site.files = createBuildFiles('two');
  expect(await client.fetchFiles(site.url)).toEqual(getExpectedContents('two'));
});

test('a build is found on servers that answer a missing path with 403 or a page, and by --path', async () => {
  const site = await startSite(createBuildFiles());
  for (const status of [403, 400, 200]) {
    site.respondToMissing = (response) => response.writeHead(status).end('<html>');
    expect(await createClient().fetchFiles(site.origin, { path: 'site' })).toEqual(getExpectedContents());
  }
  site.respondToMissing = (response) => response.writeHead(404).end();
  expect((await captureError(createClient().fetch(site.origin))).message).toMatch(
    /not a git repository, a build or a site/,
  );
});

test.each(['LESSON', 'lesso', 'x'.repeat(1_000_000)].map((text) => [text.length, text]))(
  'content of %i bytes that does not match the manifest is rejected and not cached',
  async (_, text) => {
    const site = await startSite({
      ...createBuildFiles(),
      [`content/${computeSha256('lesson')}`]: text,
      [`index/${SEGMENT_KEY}`]: text,
    });
    const client = createClient();
    const { snapshot, prebuilt } = await client.fetch(site.url);
    expect(await captureError(snapshot.read(LESSON))).toMatchObject({ code: 'digest-mismatch' });
    expect(await (await prebuilt())(SEGMENT_KEY)).toBeUndefined();
    site.files = createBuildFiles();
    expect(await client.fetchFiles(site.url)).toEqual(getExpectedContents());
  },
);

test('an invalid manifest is rejected, and the last valid one still works offline', async () => {
  const site = await startSite(createBuildFiles());
  const client = createClient();
  await client.fetchFiles(site.url);
  const exceedSizeLimit = (manifest) => {
    const [file] = manifest.items[1].files;
    manifest.items[1].files = Array.from({ length: 50 }, (_, n) => ({ ...file, path: `${n}`, size: limits.fileBytes }));
  };
  for (const [code, files] of [
    ['bad-manifest', { 'manifest.json': '<html>' }],
    ['bad-manifest', createBuildFiles('', ({ items }) => items.push(items[0]))],
    ['too-large', createBuildFiles('', exceedSizeLimit)],
  ]) {
    site.files = files;
    expect(await captureError(client.fetch(site.url))).toMatchObject({ code });
    expect(await client.fetchFiles(site.url, { offline: true })).toEqual(getExpectedContents());
  }
});

test('a corrupt store is repopulated', async () => {
  const site = await startSite(createBuildFiles());
  const client = createClient();
  await client.fetchFiles(site.url);
  for (const path of Object.keys(readFiles(client.store))) {
    writeFiles(client.store, { [path]: 'damaged' });
    expect(await client.fetchFiles(site.url)).toEqual(getExpectedContents());
  }
});

test.each([
  ['GITLAB_TOKEN', 'GITLAB_HOST', 404],
  ['LESSONS_TOKEN', 'LESSONS_TOKEN_HOST', 403],
])(
  'a private build is found with %s, although the git probe fails',
  async (tokenVariable, hostVariable, missingStatus) => {
    const files = createBuildFiles();
    const { url } = await stopAfterTest(
      startHttpServer((request, response) => {
        const body = files[request.url.replace('/site/', '')];
        if (request.headers.authorization !== `Basic ${btoa('me:right')}`) response.writeHead(401).end();
        else response.writeHead(body === undefined ? missingStatus : 200).end(body);
      }),
    );
    onTestFinished(() => vi.unstubAllEnvs());
    vi.stubEnv(tokenVariable, 'me:right');
    vi.stubEnv(hostVariable, url);
    expect(await createClient().fetchFiles(`${url}/site`)).toEqual(getExpectedContents());
  },
);
