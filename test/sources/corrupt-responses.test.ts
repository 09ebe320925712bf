import { hash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LessonsError } from '../../src/format/errors.ts';
import { createClient, generateIncompressibleText, serveRepository } from './fetch-helpers.ts';

const FILES = {
  a: generateIncompressibleText(1, 150),
  'dir/b': `${generateIncompressibleText(1, 150)} and more`,
  empty: '',
};
const numRuns = Math.ceil(Number(process.env.FUZZ_RUNS ?? 1000) / 20);

const byteArbitrary = fc.oneof(fc.nat(255), fc.constantFrom(0, 1, 2, 3, 0x30, 0x66, 0xff));
const editsArbitrary = fc.array(
  fc.record({
    offset: fc.nat(),
    deleteCount: fc.constantFrom(0, 1, 1, 4, 10_000),
    inserted: fc.array(byteArbitrary, { maxLength: 4 }),
  }),
  { minLength: 1, maxLength: 3 },
);
const applyEdits = (bytes, changes) =>
  Buffer.from(
    changes.reduce(
      (all, { offset, deleteCount, inserted }) => all.toSpliced(offset % (all.length || 1), deleteCount, ...inserted),
      [...bytes],
    ),
  );

/** Mutates the pack in `response` and recomputes its checksum, so that the corruption reaches the pack parser. */
function corruptPack(response, changes) {
  const packets = [];
  for (let rest = response.subarray(response.indexOf('\x01PACK') - 4); rest.length > 4; ) {
    const size = Number.parseInt(rest.toString('latin1', 0, 4), 16);
    packets.push(rest.subarray(5, size));
    rest = rest.subarray(size);
  }
  const body = applyEdits(Buffer.concat(packets).subarray(0, -20), changes);
  const length = (body.length + 25).toString(16).padStart(4, '0');
  return Buffer.concat([
    Buffer.from(`0008NAK\n${length}\x01`),
    body,
    hash('sha1', body, 'buffer'),
    Buffer.from('0000'),
  ]);
}

test.each([
  ['ref advertisement', 'GET', applyEdits],
  ['upload-pack response', 'POST', applyEdits],
  ['pack with a valid checksum', 'POST', corruptPack],
])('a corrupt %s yields the correct files or a LessonsError', async (_, corruptedMethod, corrupt) => {
  const { url, server } = await serveRepository(FILES);
  const recordedResponses = {};
  server.alter = (body, { method }) => (recordedResponses[method] = body);
  await createClient().fetch(url);
  const property = fc.asyncProperty(editsArbitrary, async (changes) => {
    server.intercept = ({ method }, response) =>
      response.end(
        method === corruptedMethod ? corrupt(recordedResponses[method], changes) : recordedResponses[method],
      );
    const outcome = await createClient()
      .fetchFiles(url)
      .catch((error) => error);
    if (outcome instanceof Error && !(outcome instanceof LessonsError)) throw outcome;
    if (!(outcome instanceof Error)) expect(outcome).toEqual(FILES);
  });
  await fc.assert(property, { seed: 9, numRuns, examples: [[[{ offset: 0, deleteCount: 1, inserted: [0] }]]] });
});

test('trailing bytes that resemble a side-band error packet are not treated as one', async () => {
  const { url, server } = await serveRepository(FILES);
  // A pack ends with its checksum, which may be any bytes. Here a progress packet contains them.
  const packet = Buffer.from('000a\x029\xff\xff\xff\x030000', 'latin1');
  server.alter = (body, { method }) => (method === 'POST' ? Buffer.concat([body.subarray(0, -4), packet]) : body);
  expect(await createClient().fetchFiles(url)).toEqual(FILES);
});
