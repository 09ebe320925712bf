import fc from 'fast-check';

const SYNTAX_FRAGMENTS = [...'*?!|\\/.,:;#@%$~^+-=()[]{}"\'` \n\0\u2013\u201c', '**', '..', '__proto__', 'constructor'];

/** Returns an arbitrary of `text` with up to three ranges replaced by characters that parsers treat specially. */
export function generateCorruptText(text) {
  const edit = fc.tuple(fc.nat(text.length), fc.constantFrom(0, 1, text.length), fc.constantFrom(...SYNTAX_FRAGMENTS));
  const applyEdit = (edited, [offset, length, fragment]) =>
    edited.slice(0, offset) + fragment + edited.slice(offset + length);
  return fc.array(edit, { maxLength: 3 }).map((edits) => edits.reduce(applyEdit, text));
}

/** The value, with any of its parts replaced now and then by JSON of another shape, and strings by `generateText`. */
export function generateCorruptValue(value, generateText = undefined) {
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : undefined;
  const parts =
    entries &&
    fc.tuple(...entries.map(([key, part]) => fc.tuple(fc.constant(key), generateCorruptValue(part, generateText))));
  const whole = parts?.map((pairs) =>
    Array.isArray(value) ? pairs.map(([, part]) => part) : Object.fromEntries(pairs),
  );
  return fc.oneof(
    { weight: 20, arbitrary: whole ?? fc.constant(value) },
    { weight: 1, arbitrary: fc.oneof(fc.constantFrom(null, [null], { toString: 0 }), fc.jsonValue({ maxDepth: 2 })) },
    ...(generateText && typeof value === 'string' ? [{ weight: 2, arbitrary: generateText(value) }] : []),
  );
}

/** These records as JSON lines, some of them damaged or cut short. */
export function generateCorruptLog(records) {
  const line = (record) =>
    fc
      .tuple(generateCorruptValue(record), fc.nat(1000))
      .map(([value, cut]) => JSON.stringify(value)?.slice(0, cut < 50 ? cut : undefined) ?? '');
  return fc.tuple(...records.map(line)).map((lines) => `${lines.join('\n')}\n`);
}
