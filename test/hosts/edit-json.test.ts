import fc from 'fast-check';
import { expect, test } from 'vitest';
import { getJsonValue, removeJsonValue, setJsonValue } from '../../src/home/edit-json.ts';

const parseJson = (text) => getJsonValue(text, []);

test.each([
  ['comments on every side', '// top\n{\n  // before\n  "a": 1 // beside\n  // after\n}\n'],
  ['a trailing comma', '{\n  "a": [1, 2], // beside\n}\n'],
  ['tabs and CRLF', '{\r\n\t"a": {"b": "http://x"}\r\n}'],
  ['one line', '{"a":"http://x","b":[1,2]}'],
  ['nothing but a comment', '{\n  // "a": 1\n}\n'],
  [
    'a list of others',
    '{\n    "hooks": {\n        "Stop": [\n            { "existing": 1 } /* why */\n        ]\n    }\n}\n',
  ],
  ['a number that JavaScript would round', '{\n  "id": 12345678901234567890\n}\n'],
])('adding and removing restores a file with %s', (_, text) => {
  const added = setJsonValue(text, ['hooks', 'Stop', -1], { added: [1] });
  const array = parseJson(added).hooks.Stop;
  expect(array.at(-1)).toEqual({ added: [1] });
  expect(removeJsonValue(added, ['hooks', 'Stop', array.length - 1])).toBe(text);
});

test('a removal keeps the other values and every comment, however the text is laid out', () => {
  const separator = fc.constantFrom('', ' ', '\n', '\n  ', ' // note\n', '/* note */');
  const entries = fc.array(fc.tuple(separator, separator), { minLength: 1, maxLength: 4 });
  const property = fc.property(entries, fc.nat(), fc.boolean(), separator, (separators, seedIndex, trailing, end) => {
    const text = `{${separators.map(([before, after], n) => `${before}"k${n}": ${n}${after}`).join(',')}${trailing ? ',' : ''}${end}}`;
    const key = `k${seedIndex % separators.length}`;
    const { [key]: _, ...others } = parseJson(text);
    const removed = removeJsonValue(text, [key]);
    expect(parseJson(removed)).toEqual(others);
    expect(removed.match(/note/g)).toEqual(text.match(/note/g));
    expect(parseJson(setJsonValue(text, ['new'], [1]))).toEqual({ ...parseJson(text), new: [1] });
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 1000) });
});

test('keepsParents leaves an empty array in place', () => {
  expect(removeJsonValue('{\n  "a": [\n    1\n  ]\n}\n', ['a', 0], { keepsParents: true })).toBe('{\n  "a": []\n}\n');
});

test('a value can be set in text that contains only a comment', () => {
  expect(setJsonValue('// note', ['a'], 1)).toBe('// note\n{\n  "a": 1\n}\n');
});
