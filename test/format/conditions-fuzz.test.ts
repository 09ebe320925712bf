import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseRevocations } from '../../src/format/read-revocations.ts';
import { checkItem } from '../../src/lint/check-item.ts';
import { explainExample, runExamples } from '../../src/match/examples.ts';
import { generateCorruptText, generateCorruptValue } from '../support/corrupt.ts';

const RUNS = { seed: 3, numRuns: Number(process.env.FUZZ_RUNS ?? 60) };
const WHEN = { file: [{ path: 'a.json', contains: 'x' }], branch: ['main'], cwd: 'infra/**', dirty: true, os: 'linux' };
const STATE = { files: [{ path: 'a.json', content: 'x' }], branch: 'main', cwd: 'infra', dirty: true, os: 'linux' };
const EXAMPLES = [
  { command: 'psql -c "drop table a"; rm -r /etc/x', state: STATE },
  { path: '../gen/a.ts', content: 'x', state: STATE },
  { edited: 'a.ts', ran: 'npm test', state: STATE },
];
const LESSON = {
  when: WHEN,
  match: {
    calls: [
      { command: ['psql', 'mysql'], args: '/drop/i', unless: ['--help'], when: WHEN },
      { command: 'rm -r|-R', path: ['/etc/*'], outsideProject: true },
      { tool: 'write', path: 'gen/**', content: 'x' },
    ],
    finish: [{ edited: ['**/*.ts'], unlessRan: ['npm run lint'] }],
  },
  examples: { fires: EXAMPLES },
};

const checkLesson = (data) =>
  checkItem(
    { type: 'lesson', id: 'a', main: 'lessons/a.md', files: [] },
    Buffer.from(`---\n${JSON.stringify(data)}\n---\n# Title\n`),
  );
const runLesson = ({ item, examples }) => runExamples(item, examples ?? {});

test('the uncorrupted lesson is valid, and fires on its examples', async () => {
  const checked = checkLesson(LESSON);
  expect(checked.diagnostics).toEqual([]);
  expect((await runLesson(checked)).map(({ passed }) => passed)).toEqual([true, true, true]);
});

test('conditions of any shape and text are reported as errors, or can be evaluated', async () => {
  const property = fc.asyncProperty(generateCorruptValue(LESSON, generateCorruptText), async (data) => {
    const checked = checkLesson(data);
    if (checked.diagnostics.some(({ severity }) => severity === 'error')) return;
    await runLesson(checked);
    for (const example of EXAMPLES)
      expect((await explainExample([{ item: checked.item, data: null }], example)).problems).toEqual([]);
  });
  await fc.assert(property, RUNS);
});

test('an error in one rule leaves the other rules in force', async () => {
  const { calls, finish } = LESSON.match;
  const rules = generateCorruptValue({ calls, finish }, generateCorruptText).filter((value) =>
    Array.isArray(value?.calls),
  );
  const property = fc.asyncProperty(rules, async (match) => {
    const { item } = checkLesson({ match: { ...match, calls: [...match.calls, { command: 'git stash' }] } });
    expect((await explainExample([{ item, data: null }], 'git stash')).matches).toHaveLength(1);
  });
  await fc.assert(property, RUNS);
});

test('a revocation list of any shape yields valid entries, and an error for each other one', () => {
  const entries = [
    { id: 'a', reason: 'Wrong' },
    { id: 'b', digest: `sha256:${'0'.repeat(64)}`, reason: 'Unsafe' },
  ];
  const property = fc.property(generateCorruptValue(entries, generateCorruptText), fc.nat(2000), (list, length) => {
    const { revoked = [], errors } = parseRevocations(
      JSON.stringify({ revoked: list }, null, 1).slice(0, length + 1),
      'f',
    );
    for (const { id, reason } of revoked)
      expect([id, reason]).toEqual([expect.stringMatching(/\S/), expect.stringMatching(/^.+$/)]);
    if (revoked.length !== list?.length) expect(errors).not.toEqual([]);
  });
  fc.assert(property, RUNS);
});
