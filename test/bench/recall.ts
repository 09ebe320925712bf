// Measures recall on failure. Triggers are removed, so that only the text of a lesson can find it.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { MIN_SCORES, rankForFailure } from '../../src/search/failure/rank.ts';
import { createFixtureDirectory } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { LESSONS } from '../support/user.ts';
import { formatTable, runOrThrow, timeInterleaved } from './measure.ts';
import { indexInBuckets } from './quality-index.ts';
import { loadPools, loadRecordedFailures } from './recall-data.ts';
import { readTables } from './recorded-commands.ts';
import { createBenchUser } from './user.ts';

const FOLD_COUNT = 5;
const MAX_FALSE_POSITIVE_RATES = { full: 0.02, pointer: 0.12 };
const HEADER = ['Right, in full', 'Unrelated, in full', 'Right, either form', 'Unrelated, either form'];

const hashGroup = ({ group, command }) =>
  createHash('md5')
    .update(group ?? command)
    .digest()[0];
const formatShare = (count, total) => `${((100 * count) / total).toFixed(1)}% (${count} of ${total})`;

export async function measureRecall(dataDirectory: string): Promise<string> {
  const [{ rows }] = readTables(join(dataDirectory, 'failures'));
  const pools = loadPools(dataDirectory);
  const results = scoreRows(pools.labelled, rows);
  const withoutCommands = rows.map((row) => ({ ...row, command: undefined }));
  const isInStarter = (id) => pools.starter.some(({ item }) => item.id === id);
  const starterRows = rows.filter(({ relevant }) => relevant.length === 0 || relevant.some(isInStarter));
  const count = pools.labelled.length;
  const quality = formatTable(
    ['Lessons and thresholds', ...HEADER],
    [
      ['Target', '40%', '2%', '65%', '12%'],
      [`${count}, cross-validated by group`, ...summarize(crossValidate(results))],
      [`${count}, as shipped`, ...summarize(results)],
      [
        'The same, all rows without the command, as in `recall`',
        ...summarize(scoreRows(pools.labelled, withoutCommands)),
      ],
      [`${pools.starter.length}, as shipped`, ...summarize(scoreRows(pools.starter, starterRows))],
      ['10,000 with generated text, as shipped', ...summarize(scoreRows(pools.generated, rows))],
      ['10,000 with sections of skills, as shipped', ...summarize(scoreRows(pools.sections, rows))],
    ],
  );
  const recorded = formatTable(
    ['Recorded failures, unlabelled', 'Lessons', 'In full', 'Either form'],
    Object.entries(loadRecordedFailures(dataDirectory)).flatMap(([name, failures]) =>
      [pools.current, pools.labelled].map((pool) => {
        const [, full, , either] = summarize(scoreRows(pool, failures));
        return [name, pool === pools.current ? `The starter's ${pool.length}` : pool.length, full, either];
      }),
    ),
  );
  return [quality, recorded, await measureAddedTime(pools.sections, rows)].join('\n\n');
}

/** Returns each row with its best lesson's score. */
function scoreRows(documents, rows) {
  const { segments, documentOf } = indexInBuckets(documents);
  return rows.map((row) => {
    const { relevant = [], tolerated = [] } = row;
    const [{ lesson = undefined, score = 0 } = {}] = rankForFailure(segments, row, (segment, ordinal) => {
      const { item, body } = documentOf({ segment, ordinal });
      return { lesson: item.id, item, body };
    });
    const isUnrelated = relevant.length === 0;
    const outcome = { isRight: relevant.includes(lesson), isFalse: isUnrelated && !tolerated.includes(lesson) };
    return { ...row, ...outcome, isUnrelated, isSolvable: !isUnrelated, score, minScores: MIN_SCORES };
  });
}

/** Gives each row the lowest thresholds that meet `MAX_FALSE_POSITIVE_RATES` on the other folds. */
function crossValidate(results) {
  const thresholds = Array.from({ length: FOLD_COUNT }, (_, fold) => {
    const unrelated = results.filter((row) => row.isUnrelated && hashGroup(row) % FOLD_COUNT !== fold);
    const scores = unrelated.map(({ isFalse, score }) => (isFalse ? score : 0)).sort((a, b) => b - a);
    const fitThreshold = (rate) => scores[Math.floor(rate * scores.length)] + 1e-9;
    return {
      full: fitThreshold(MAX_FALSE_POSITIVE_RATES.full),
      pointer: fitThreshold(MAX_FALSE_POSITIVE_RATES.pointer),
    };
  });
  return results.map((row) => ({ ...row, minScores: thresholds[hashGroup(row) % FOLD_COUNT] }));
}

function summarize(results) {
  const countRows = (key, rows = results) => rows.filter((row) => row[key]).length;
  return ['full', 'pointer'].flatMap((form) => {
    const recalled = results.filter(({ score, minScores }) => score >= minScores[form]);
    return [
      formatShare(countRows('isRight', recalled), countRows('isSolvable')),
      formatShare(countRows('isFalse', recalled), countRows('isUnrelated')),
    ];
  });
}

/** Times the command hook, which starts cold, on a different failure in each round. */
async function measureAddedTime(documents, rows): Promise<string> {
  const { home, env, lessons } = createBenchUser();
  const files = documents.map(({ item, body }, index) => [
    `lessons/${index}.md`,
    renderLesson(item.title, `description: ${JSON.stringify(item.description || item.title)}`, body),
  ]);
  await lessons('sync', createFixtureDirectory(Object.fromEntries(files)), '--name', 'team');
  const failures = rows.filter(({ output }, index) => output && index % 12 === 0);
  const createCase = (autoRecall) => ({
    run(round) {
      const { command, output: error } = failures[round];
      const call = { tool_name: 'Bash', tool_input: { command } };
      const payload = { hook_event_name: 'PostToolUseFailure', session_id: `${round}`, cwd: home, error, ...call };
      const options = { input: JSON.stringify(payload), env: { ...env, LESSONS_AUTO_RECALL: `${autoRecall}` } };
      return runOrThrow(process.execPath, [LESSONS, 'hook', 'claude'], options);
    },
    after: ({ stdout }) => (recalledCount += Number(stdout !== '')),
  });
  let recalledCount = 0;
  const { off, on } = await timeInterleaved({ off: createCase(false), on: createCase(true) }, failures.length);
  assert(recalledCount > 0);
  return `Time added to a failed call at 10,000 lessons: ${(on - off).toFixed(1)} ms (${on.toFixed(1)} against ${off.toFixed(1)} with \`autoRecall\` off; target 15 ms)`;
}
