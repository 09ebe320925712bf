import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { afterEach, expect, test, vi } from 'vitest';
import pako, { InflateCache } from '../../src/sources/git/inflate.ts';
import { LESSONS } from '../support/user.ts';
import { createClient, serveRepository } from './fetch-helpers.ts';

afterEach(() => vi.restoreAllMocks());

const deflateWithTrailer = (text) => Buffer.concat([deflateSync(text), Buffer.from('next')]);

function inflateOnce(data) {
  const inflate = new pako.Inflate();
  inflate.push(data);
  return inflate;
}

test('the pako replacement inflates one stream and reports the number of trailing bytes', () => {
  expect(inflateOnce(deflateWithTrailer('one'))).toMatchObject({ result: Buffer.from('one'), strm: { avail_in: 4 } });
  expect(() => inflateOnce(deflateSync('one').subarray(0, -1))).toThrow();
});

test('the cache hits for a copy of a stream and misses for a different stream at the same offset', () => {
  const cache = new InflateCache();
  const { bytes } = cache.inflate(deflateWithTrailer('one'), 3);
  expect(inflateOnce(deflateWithTrailer('one')).result).toBe(bytes);
  expect(String(inflateOnce(deflateWithTrailer('two')).result)).toBe('two');
  expect(cache.findResult(deflateWithTrailer('two'))).toBeUndefined();
});

test('an in-process fetch inflates with the pako replacement and does not hash with WebCrypto', async () => {
  const push = vi.spyOn(pako.Inflate.prototype, 'push');
  const digest = vi.spyOn(SubtleCrypto.prototype, 'digest');
  const { url } = await serveRepository({ a: 'blob content' });
  expect(await createClient().fetchFiles(url)).toEqual({ a: 'blob content' });
  expect(push.mock.contexts.map(({ result }) => String(result))).toContain('blob content');
  expect(digest).not.toHaveBeenCalled();
});

test('the bundle makes the same substitutions', () => {
  const directory = dirname(LESSONS);
  const chunks = readdirSync(directory).filter((name) => name.endsWith('.cjs'));
  const code = chunks.map((name) => readFileSync(join(directory, name), 'utf8')).join('\n');
  const packages = readFileSync(join(directory, 'LICENSES.txt'), 'utf8').match(/^(isomorphic-git|pako)(?= \d)/gm);
  expect(packages).toEqual(['isomorphic-git']);
  expect(code.includes('InflateCache')).toBe(true);
  expect(code.match(/crypto\.subtle\.digest/)?.[0]).toBeUndefined();
});
