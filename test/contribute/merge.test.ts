import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeFiles } from '../../src/propose/files.ts';

const LINES = Array.from({ length: 12 }, (_, at) => `line ${at}`);
const editLines = (lineIndexes, by) => LINES.map((line, at) => (lineIndexes.includes(at) ? `${by} ${at}` : line));
const toFiles = (lines) => new Map([['', { bytes: Buffer.from(lines.join('\n')), executable: false }]]);

test("a merge holds both sides' changes, or is a conflict between lines that touch", () => {
  const lineIndexes = fc.uniqueArray(fc.nat(LINES.length - 1), { maxLength: 3 });
  const property = fc.property(lineIndexes, lineIndexes, (ours, theirs) => {
    const { files, conflicts } = mergeFiles(
      toFiles(LINES),
      toFiles(editLines(ours, 'ours')),
      toFiles(editLines(theirs, 'theirs')),
    );
    const areAdjacent = ours.some((at) => theirs.some((other) => Math.abs(at - other) <= 1));
    expect(conflicts).toEqual(areAdjacent ? [''] : []);
    const both = editLines(ours, 'ours').map((line, at) => (theirs.includes(at) ? `theirs ${at}` : line));
    if (!areAdjacent) expect(files).toEqual(toFiles(both));
  });
  fc.assert(property, { seed: 1 });
});

test('a file that one side deleted and the other changed is a conflict', () => {
  const changed = toFiles(editLines([1], 'one'));
  expect(mergeFiles(toFiles(LINES), new Map(), changed).conflicts).toEqual(['']);
  expect(mergeFiles(toFiles(LINES), changed, new Map()).conflicts).toEqual(['']);
});
