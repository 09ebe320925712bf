import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { readItem } from '../../src/format/read-item.ts';
import { createFixtureDirectory, createTempDirectory, removeTempDirectories } from '../support/files.ts';
import { generateLessons, loadSkillCorpus } from './corpus.ts';
import {
  createEmptyNodeCase,
  formatMs,
  formatRatio,
  formatTable,
  measurePeakMemory,
  timeInterleaved,
} from './measure.ts';
import { indexWithStockLunr } from './stock-lunr.ts';
import { createBenchUser, createQuery, expectStdout } from './user.ts';

export async function measureScale(dataDirectory) {
  const rows = await compareWithLunr(loadSkillCorpus(dataDirectory));
  for (const count of [10_000, 100_000]) rows.push(...(await measureAtSize(count)));
  return formatTable(['Work', 'Time', 'Ratio'], rows);
}

/** lunr is timed on parsed text in memory; `lessons` is timed as a whole process. */
async function compareWithLunr(files) {
  const documents = Object.entries(files).map(([main, text]) =>
    readItem({ type: 'skill', id: main, main }, Buffer.from(text)),
  );
  const dir = createFixtureDirectory(files);
  const { lessons } = createBenchUser();
  let out;
  const { lunr, ...ours } = await timeInterleaved(
    {
      lunr: { run: () => indexWithStockLunr(documents) },
      validate: { run: () => lessons('validate', dir), after: expectStdout(/0 errors/) },
      build: {
        before: () => (out = createTempDirectory()),
        run: () => lessons('build', dir, '--out', out),
        after: expectStdout(/Built/),
      },
      'build after one edit': {
        before: (round) => appendFileSync(join(dir, Object.keys(files)[round]), '\nEdited.\n'),
        run: () => lessons('build', dir, '--out', out),
        after: expectStdout(/Built/),
      },
    },
    3,
  );
  return [
    ['Stock lunr indexes 2,333 skills', formatMs(lunr), ''],
    ...Object.entries(ours).map(([operation, time]) => [
      `${operation}, 2,333 skills`,
      formatMs(time),
      `${formatRatio(lunr / time)} faster than that`,
    ]),
  ];
}

async function measureAtSize(count) {
  const files = generateLessons(count);
  const [dir, out] = [createFixtureDirectory(files), createTempDirectory()];
  const { lessons } = createBenchUser();
  let memory;
  const { build } = await timeInterleaved(
    {
      build: { run: async () => (memory = await measurePeakMemory((env) => lessons('build', dir, '--out', out, env))) },
    },
    1,
  );
  await lessons('sync', out, '--name', 'team');
  await lessons('refresh');
  const queries = Array.from({ length: 15 }, (_, round) => createQuery(files, round, 3));
  const { baseline, search } = await timeInterleaved(
    {
      baseline: createEmptyNodeCase(),
      search: { run: (round) => lessons('search', queries[round]), after: expectStdout(/team:/) },
    },
    queries.length,
  );
  removeTempDirectories();
  const size = `${count.toLocaleString('en')} lessons`;
  return [
    [`build, ${size}`, formatMs(build), `${(build / count).toFixed(2)} ms a lesson, ${memory} MB`],
    [`search, ${size}`, formatMs(search), `${formatRatio(search / baseline)} an empty Node process`],
  ];
}
