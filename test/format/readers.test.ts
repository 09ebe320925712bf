// For any input, each reader returns a result or throws a LessonsError.
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LessonsError } from '../../src/format/errors.ts';
import { parseManifest } from '../../src/format/manifest.ts';
import { readConfig } from '../../src/home/config.ts';
import { saveSubscription } from '../../src/home/edit-config.ts';
import { readLock } from '../../src/home/lock.ts';
import { parseSource } from '../../src/sources/source.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';

const dir = createTempDirectory();
const home = { config: join(dir, 'lessons.json'), lock: join(dir, 'lessons.lock') };
const hash = 'a'.repeat(64);
const digest = `sha256:${hash}`;
const commit = 'b'.repeat(40);

const MANIFEST = {
  format: 1,
  commit,
  items: [
    {
      id: 'a',
      type: 'lesson',
      title: 'A',
      description: '',
      tags: ['t'],
      digest,
      files: [{ path: 'a.md', sha256: hash, executable: false, size: 1 }],
    },
  ],
  index: [{ key: hash, sha256: hash, size: 1 }],
};
const LOCK = {
  format: 1,
  registries: { team: { source: './x', only: ['a'], commit, lessons: { a: digest }, skills: { s: digest } } },
};
const CONFIG = {
  registries: [{ name: 'team', source: 'https://example.com/x', only: ['a'] }],
  archived: [{ registry: 'team', type: 'lesson', id: 'a' }],
  minPriority: 2,
};

const invalidFragment = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 6 }),
  fc.constantFrom(
    'null',
    '"__proto__":{},',
    '"registries":[],',
    '/*',
    '//',
    '\ufeff',
    '\n=======\n',
    '['.repeat(20_000),
  ),
);

function replaceValue(value, keyIndexes, other) {
  const keys = typeof value === 'object' ? Object.keys(value) : [];
  if (keyIndexes.length === 0 || keys.length === 0) return other;
  const key = keys[keyIndexes[0] % keys.length];
  return Object.assign(structuredClone(value), { [key]: replaceValue(value[key], keyIndexes.slice(1), other) });
}

/** Generates the JSON of `valid` with one value or one substring replaced. */
function generateCorruptJson(valid) {
  const text = JSON.stringify(valid);
  const value = fc.oneof(fc.constant(null), fc.jsonValue({ maxDepth: 2 }));
  return fc.oneof(
    fc
      .tuple(fc.array(fc.nat(), { maxLength: 5 }), value)
      .map(([keyIndexes, other]) => JSON.stringify(replaceValue(valid, keyIndexes, other))),
    fc
      .tuple(fc.nat(text.length), fc.nat(3), invalidFragment)
      .map(([offset, length, fragment]) => text.slice(0, offset) + fragment + text.slice(offset + length)),
  );
}

function checkReader(inputs, read) {
  const outcomes = new Set();
  const property = fc.property(inputs, (input) => {
    try {
      read(input);
      outcomes.add('read');
    } catch (error) {
      if (!(error instanceof LessonsError)) throw error;
      outcomes.add('refused');
    }
  });
  fc.assert(property, { seed: 4, numRuns: Number(process.env.FUZZ_RUNS ?? 200) });
  expect([...outcomes].sort()).toEqual(['read', 'refused']);
}

test('a manifest', () => {
  checkReader(generateCorruptJson(MANIFEST), (text) => parseManifest(Buffer.from(text), 'manifest.json'));
});

test('a lock', () => {
  checkReader(generateCorruptJson(LOCK), (text) => {
    writeFiles(dir, { 'lessons.lock': text });
    readLock(home);
  });
});

test('lessons.json, and one that can be read takes a new subscription', () => {
  checkReader(generateCorruptJson(CONFIG), (text) => {
    writeFiles(dir, { 'lessons.json': text });
    const subscription = { name: 'added', source: './added' };
    saveSubscription(home, subscription);
    expect(readConfig(home).registries.at(-1)).toEqual(subscription);
  });
});

test('a source', () => {
  const start = fc.constantFrom('', 'https://', 'http://u:p@', 'ssh://', 'git+ssh://', 'file://', 'git@', '~', './');
  const fragment = fc.oneof(
    fc.constantFrom(
      ...'example.com a / / . .. .git : @ # ? % %2F %00 %ff [::1] \\ /tree/ /-/tree/ /manifest.json ~'.split(' '),
    ),
    fc.string({ unit: 'binary', maxLength: 3 }),
  );
  checkReader(fc.tuple(start, fc.array(fragment, { maxLength: 8 })), ([first, rest]) => {
    parseSource(first + rest.join(''), { base: dir });
  });
});
