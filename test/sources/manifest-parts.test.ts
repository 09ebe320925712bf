import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { serializeManifest } from '../../src/build/serialize-manifest.ts';
import { computeSha256 } from '../../src/format/digest.ts';
import { startHttpServer } from '../support/git-server.ts';
import { createBuildFiles } from './build-fixtures.ts';
import { createClient, stopAfterTest } from './fetch-helpers.ts';

const template = JSON.parse(createBuildFiles()['manifest.json']);

/** Returns a manifest of 1,500 lessons, omitting those whose entry in `titles` is null. */
function createManifest(titles = {}) {
  const [item] = template.items;
  const items = Array.from({ length: 1500 }, (_, n) => ({
    ...item,
    id: `l${n}`,
    title: n in titles ? titles[n] : 'Café',
    files: [{ ...item.files[0], path: `l${n}.md` }],
  }));
  return Buffer.from(serializeManifest({ ...template, items: items.filter(({ title }) => title !== null) }));
}

/** Starts a site and fetches its initial manifest. `site.respond` may alter the body and headers of a response. */
async function setUpSyncedSite() {
  const site = { manifest: createManifest(), sentBytes: 0, respond: (body, _range) => ({ body }) };
  const { url } = await stopAfterTest(
    startHttpServer(({ url, headers }, response) => {
      if (url !== '/manifest.json') return response.writeHead(404).end();
      const range = /(\d+)-(\d+)/
        .exec(headers.range ?? '')
        ?.slice(1)
        .map(Number);
      const { body, ignoresRange, ...extraHeaders } = site.respond(site.manifest, range);
      const part = range && !ignoresRange ? body.subarray(range[0], range[1] + 1) : body;
      site.sentBytes += part.length;
      response.writeHead(part === body ? 200 : 206, extraHeaders).end(part);
    }),
  );
  const client = createClient();
  await client.fetch(url);
  const updateManifest = async (manifest) => {
    Object.assign(site, { manifest, sentBytes: 0 });
    return (await client.fetch(url)).revision;
  };
  return { site, update: updateManifest };
}

test('after an edit, a small part of a large manifest is downloaded', async () => {
  const { site, update: updateManifest } = await setUpSyncedSite();
  const edited = createManifest({ 700: 'Edited' });
  expect(await updateManifest(edited)).toBe(computeSha256(edited));
  expect(site.sentBytes).toBeLessThan(edited.length / 4);
});

test('any series of edits, removals and additions yields the exact manifest', async () => {
  const { update: updateManifest } = await setUpSyncedSite();
  const titles = fc.dictionary(fc.nat(1499).map(String), fc.option(fc.string({ unit: 'grapheme' })), { maxKeys: 12 });
  const property = fc.asyncProperty(titles, async (changed) => {
    const manifest = createManifest(changed);
    expect(await updateManifest(manifest)).toBe(computeSha256(manifest));
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
});

test.each([
  ['ignores ranges', (body) => ({ body, ignoresRange: true })],
  ['stores the file compressed', (body) => ({ body: gzipSync(body), 'content-encoding': 'gzip' })],
  ['has another version for later ranges', (body, range) => ({ body: range?.[0] ? createManifest() : body })],
  ['ignores later ranges', (body, range) => ({ body, ignoresRange: range?.[0] > 0 })],
])('a server that %s still yields the exact manifest', async (_, respond) => {
  const { site, update: updateManifest } = await setUpSyncedSite();
  site.respond = respond;
  const edited = createManifest({ 700: 'Edited' });
  expect(await updateManifest(edited)).toBe(computeSha256(edited));
});

test('a manifest that a deploy step has reformatted is downloaded in full', async () => {
  const { update: updateManifest } = await setUpSyncedSite();
  for (const indent of [0, 2]) {
    const reformatted = Buffer.from(JSON.stringify(JSON.parse(createManifest({ 1: `${indent}` })), null, indent));
    expect(await updateManifest(reformatted)).toBe(computeSha256(reformatted));
  }
});
