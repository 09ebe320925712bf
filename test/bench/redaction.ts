// Measures how many credentials redaction detects, and how much credential-free code it changes.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findSensitiveValues, isReplaced } from '../../src/redact/redact.ts';
import { formatTable } from './measure.ts';

const ALPHANUMERIC = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';
const WORDS = ['Maple', 'Harbor', 'Violet', 'Falcon', 'Copper', 'Tundra', 'Walnut', 'Meadow'];
const SAMPLES_PER_SHAPE = 10;

const generateBytes = (seed) => createHash('sha512').update(seed).digest();
const generateString = (alphabet, length) => (seed) =>
  [...generateBytes(seed).subarray(0, length)].map((byte) => alphabet[byte % alphabet.length]).join('');

/** By placeholder, the deterministic generator of each value shape. */
const SHAPES = {
  PASSWORD: {
    '12 letters and digits': generateString(ALPHANUMERIC, 12),
    '20 letters and digits': generateString(ALPHANUMERIC, 20),
    '16 with symbols': generateString(`${ALPHANUMERIC}!@#%^&*-_+`, 16),
    'Two words, a number and `!`': (seed) => {
      const [first, second, number] = generateBytes(seed);
      return `${WORDS[first % 8]}${WORDS[second % 8]}${10 + number}!`;
    },
  },
  HEX_TOKEN: {
    '32 hexadecimal': generateString('0123456789abcdef', 32),
    '40 hexadecimal': generateString('0123456789abcdef', 40),
    '40 base64': generateString(`${ALPHANUMERIC}+/`, 40),
  },
};

/** Fills each form with generated values. An outcome is `redacted` or `doubtful` only if it covers 90% of every value. */
export async function scoreForms(forms) {
  const results = [];
  for (const form of forms)
    for (const [placeholder, shapes] of Object.entries(SHAPES))
      for (const [shape, generate] of form.includes(`{${placeholder}}`) ? Object.entries(shapes) : [])
        for (let sample = 0; sample < SAMPLES_PER_SHAPE; sample++) {
          const seed = `${form} ${sample}`;
          const value = generate(seed);
          const text = form
            .replace(`{${placeholder}}`, () => value)
            .replace(/\{(PASSWORD|HEX_TOKEN)\}/, (_, other) => Object.values(SHAPES[other])[0](`${seed} other`));
          const [matches] = await findSensitiveValues([text]);
          const offset = text.indexOf(value);
          const isCoveredBy = (...kinds) =>
            matches
              .filter(({ kind }) => kinds.includes(kind))
              .reduce(
                (sum, { start, end }) =>
                  sum + Math.max(0, Math.min(end, offset + value.length) - Math.max(start, offset)),
                0,
              ) >=
            0.9 * value.length;
          const outcome = isCoveredBy('credential')
            ? 'redacted'
            : isCoveredBy('credential', 'doubtful')
              ? 'doubtful'
              : 'missed';
          results.push({ shape, text, outcome });
        }
  return results;
}

export function loadCredentialCodeBlocks(dataDirectory) {
  const directory = join(dataDirectory, 'skills');
  return readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('SKILL.md'))
    .sort()
    .flatMap((path) => [...readFileSync(join(directory, path), 'utf8').matchAll(/^ *```.*\n([\s\S]*?)^ *```/gm)])
    .map(([, code]) => code)
    .filter((code) => /password|passwd|secret|token|credential|api[_ -]?key/i.test(code));
}

const formatShare = (count, total) => `${((100 * count) / total).toFixed(1)}%`;

export function formatScores(results) {
  const rows = [...new Set(results.map(({ shape }) => shape)), 'All'].map((shape) => {
    const samples = results.filter((result) => shape === 'All' || result.shape === shape);
    const getShare = (expected) =>
      formatShare(samples.filter(({ outcome }) => outcome === expected).length, samples.length);
    return [shape, samples.length, ...['redacted', 'doubtful', 'missed'].map(getShare)];
  });
  return formatTable(['Value', 'Samples', 'Redacted', 'Doubtful', 'Missed'], rows);
}

export async function measureRedaction(dataDirectory) {
  const results = await scoreForms(JSON.parse(readFileSync(join(dataDirectory, 'credential-forms.json'), 'utf8')));
  const blocks = loadCredentialCodeBlocks(dataDirectory);
  let [changedCount, doubtfulCount] = [0, 0];
  for (const code of blocks) {
    const [matches] = await findSensitiveValues([code]);
    if (matches.some(isReplaced)) changedCount++;
    if (!matches.every(isReplaced)) doubtfulCount++;
  }
  const [changed, doubtful] = [changedCount, doubtfulCount].map((count) => formatShare(count, blocks.length));
  return `${formatScores(results)}\n\nOf ${blocks.length} code blocks that mention credentials, ${changed} change and ${doubtful} contain a doubtful value.`;
}
