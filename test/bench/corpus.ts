// Registries for the benchmarks, as maps of path to content. Generated ones are seeded, and need no public data.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';

export function createSeededRandom(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

const SYLLABLES = [...'bcdfghklmnprstvz'].flatMap((consonant) => [...'aeiou'].map((vowel) => consonant + vowel));
const VOCABULARY = 60_000;

/** Generates synthetic words with a Zipf-like frequency distribution. */
export function createTextGenerator(seed) {
  const random = createSeededRandom(seed);
  const getWordAtRank = (rank) =>
    SYLLABLES[rank % SYLLABLES.length] +
    (rank < SYLLABLES.length ? 'n' : getWordAtRank(Math.floor(rank / SYLLABLES.length)));
  const word = () => getWordAtRank(Math.floor(VOCABULARY ** random()));
  const words = (count) => Array.from({ length: count }, word).join(' ');
  const paragraphs = (count) => Array.from({ length: count }, () => `${words(55)}.`).join('\n\n');
  return { random, word, words, paragraphs };
}

/** Lessons of about 1.9 KB, each with a keyword, and a command rule, an error pattern or a path rule. */
export function generateLessons(count, seed = 1) {
  const { word, words, paragraphs } = createTextGenerator(seed);
  const triggers = [
    (n) => `calls:\n    - command: tool${n} ${word()}\n      unless: [--dry-run]`,
    (n) => `errors: ['E${n}X: .*${word()}']`,
    (n) => `calls:\n    - path: '**/*.ext${n}'`,
  ];
  const entries = Array.from({ length: count }, (_, n) => {
    const frontmatter = `description: ${words(10)}\nkind: pitfall\ntags: [topic${n % 40}]\npriority: ${1 + (n % 10)}`;
    const match = `match:\n  keywords: [${words(2)} case${n}x]\n  ${triggers[n % triggers.length](n)}`;
    return [
      `registry/lessons/topic${n % 40}/lesson-${n}.md`,
      `---\n${frontmatter}\n${match}\n---\n# ${words(5)}\n\n${paragraphs(6)}\n`,
    ];
  });
  return Object.fromEntries(entries);
}

/** Skills of about 7 KB. Each bundled file is about 27 KB, and every fourth is binary. */
export function generateSkills(count, { bundled = 0, seed = 2 } = {}) {
  const { words, paragraphs } = createTextGenerator(seed);
  const files = {};
  for (let n = 0; n < count; n++) {
    const directory = `skills/skill-${n}`;
    files[`${directory}/SKILL.md`] =
      `---\nname: skill-${n}\ndescription: ${words(30)}\n---\n# ${words(3)}\n\n${paragraphs(24)}\n`;
    for (let file = 0; file < bundled; file++) {
      if (file % 4 === 0)
        files[`${directory}/assets/${file}.bin`] = createHash('shake256', { outputLength: 27_500 })
          .update(`${seed} ${n} ${file}`)
          .digest();
      else
        files[`${directory}/${file === 1 ? 'scripts/run.sh' : `references/${file}.md`}`] =
          `${file === 1 ? '#!/bin/sh\n' : ''}${paragraphs(92)}\n`;
    }
  }
  return files;
}

/** The public skills in one flat directory, or as many generated skills if `dataDirectory` is unset. */
export function loadSkillCorpus(dataDirectory) {
  if (!dataDirectory) return generateSkills(2333);
  const root = join(dataDirectory, 'skills');
  const paths = readdirSync(root, { recursive: true }).filter((path) => path.endsWith(`${sep}SKILL.md`));
  return Object.fromEntries(
    paths.sort().map((path) => [`skills/${path.split(sep).at(-2)}/SKILL.md`, readFileSync(join(root, path))]),
  );
}
