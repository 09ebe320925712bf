import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { deflateSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { limits } from '../../src/format/limits.ts';
import { commitFiles, execGit } from '../support/git.ts';
import { captureError, createClient, readSnapshotFiles, serveRepository } from './fetch-helpers.ts';

/** Serves a commit of the tree returned by `buildRoot`, whose `writeTree` argument accepts entries that git rejects. */
async function serveTree(buildRoot) {
  const { url, bare } = await serveRepository({ a: 'A' });
  const writeTree = (...entries) => {
    const parts = entries.flatMap(([mode, name, oid]) => [Buffer.from(`${mode} ${name}\0`), Buffer.from(oid, 'hex')]);
    const args = ['hash-object', '-w', '--literally', '-t', 'tree', '--stdin'];
    return execFileSync('git', args, { cwd: bare, input: Buffer.concat(parts), encoding: 'utf8' }).trim();
  };
  const root = buildRoot(writeTree, execGit(bare, 'rev-parse', 'main:a'));
  execGit(bare, 'update-ref', 'refs/heads/main', execGit(bare, 'commit-tree', '-m', 'Odd tree', root));
  return url;
}

/** Serves a pack of `entries` instead of git's response. */
async function servePack(entries, count = entries.length) {
  const { url, server } = await serveRepository({ a: 'A' });
  const body = Buffer.concat([
    Buffer.from(`5041434b00000002${count.toString(16).padStart(8, '0')}`, 'hex'),
    ...entries,
  ]);
  const pack = Buffer.concat([body, hash('sha1', body, 'buffer')]);
  const packets = [Buffer.from('0008NAK\n')];
  for (let offset = 0; offset < pack.length; offset += 60_000) {
    const part = pack.subarray(offset, offset + 60_000);
    packets.push(Buffer.from(`${(part.length + 5).toString(16).padStart(4, '0')}\x01`), part);
  }
  server.alter = (response, { method }) =>
    method === 'POST' ? Buffer.concat([...packets, Buffer.from('0000')]) : response;
  return url;
}

const encodeVarint = (n) => (n < 128 ? [n] : [0x80 | (n % 128), ...encodeVarint(Math.floor(n / 128))]);
const encodeHeader = (type, size) =>
  Buffer.from([0x80 | (type << 4) | (size % 16), ...encodeVarint(Math.floor(size / 16))]);
const encodeBlob = (declaredSize, bytes) => Buffer.concat([encodeHeader(3, declaredSize), deflateSync(bytes)]);

/** A delta that repeats the first 64 KiB of its base until it has `size` bytes. */
function encodeRepeatingDelta(size) {
  const delta = Buffer.from([...encodeVarint(65_536), ...encodeVarint(size), ...Array(size / 65_536).fill(0x80)]);
  return Buffer.concat([encodeHeader(7, delta.length), Buffer.alloc(20), deflateSync(delta)]);
}

test.each([
  ['one huge file', 'too-large', () => [[encodeBlob(limits.itemBytes + 1, '')]]],
  ['a file that is larger than its header declares', 'cut-off', () => [[encodeBlob(10, Buffer.alloc(10_000_000))]]],
  ['a delta that builds a huge file', 'too-large', () => [[encodeRepeatingDelta(2 ** 32)]]],
  ['many deltas that add up', 'too-large', () => [Array(11).fill(encodeRepeatingDelta(limits.fileBytes))]],
  ['oversized files that add up', 'too-large', () => [Array(11).fill(encodeRepeatingDelta(limits.itemBytes))]],
  ['too many objects', 'too-large', () => [[], 2 ** 31]],
  ['fewer objects than its header declares', 'cut-off', () => [[encodeBlob(1, 'A')], 2]],
])('a pack with %s is rejected', async (_, code, createPack) => {
  expect(await captureError(createClient().fetch(await servePack(...createPack())))).toMatchObject({ code });
});

test('only the file over the size limit is unreadable, also after an update', async () => {
  const { fileBytes } = limits;
  limits.fileBytes = 1024 * 1024;
  onTestFinished(() => Object.assign(limits, { fileBytes }));
  const shared = Array.from({ length: 200 }, (_, n) => hash('sha1', `${n}`)).join('\n');
  // Git sends the smaller of these as a delta that points back across the large file.
  const small = { 'a/1': `${shared} one more`, 'z/1': shared };
  const { url, dir, push } = await serveRepository({ ...small, 'm/large': Buffer.alloc(limits.fileBytes + 1) });
  const client = createClient();
  for (const added of ['first', 'second']) {
    commitFiles(dir, { added });
    push();
    for (const source of [url, `${dir}#main`]) {
      const { snapshot } = await client.fetch(source);
      expect(await captureError(snapshot.read('m/large'))).toMatchObject({ code: 'too-large' });
      const files = [...snapshot.files].filter(([path]) => path !== 'm/large');
      expect(await readSnapshotFiles({ ...snapshot, files })).toEqual({ ...small, added });
    }
  }
});

test.each(['files', 'empty directories'])('a git bomb that expands to billions of %s is rejected', async (leaves) => {
  const url = await serveTree((writeTree, file) => {
    let oid = leaves === 'files' ? writeTree([100644, 'f', file]) : writeTree();
    for (let depth = 0; depth < 10; depth++) oid = writeTree(...[...'0123456789'].map((name) => [40000, name, oid]));
    return oid;
  });
  expect(await captureError(createClient().fetch(url))).toMatchObject({ code: 'too-large' });
});

test('a tree that lists one name twice is rejected', async () => {
  const url = await serveTree((writeTree, file) =>
    writeTree([120000, 'a', file], [40000, 'a', writeTree([100644, 'b', file])]),
  );
  expect(await captureError(createClient().fetch(url))).toMatchObject({ code: 'bad-repository' });
});

test('unsafe names are listed for the builder to reject, and the rest is readable', async () => {
  const url = await serveTree((writeTree, file) => {
    const unsafe = writeTree(...['..', '.git', '__proto__', 'x/y'].map((name) => [100644, name, file]));
    return writeTree([40000, 'bad', unsafe], [100644, 'good', file]);
  });
  const files = await createClient().fetchFiles(url);
  expect(Object.keys(files)).toEqual(['bad/..', 'bad/.git', 'bad/__proto__', 'bad/x\\y', 'good']);
  expect(files.good).toBe('A');
});
