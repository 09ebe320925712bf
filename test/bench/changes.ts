// Measures what a small change costs in a large library, and how hooks scale with regexes and with the length of a line.
import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { createFixtureDirectory } from '../support/files.ts';
import { commitFiles } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { LESSONS } from '../support/user.ts';
import { createTextGenerator, generateLessons } from './corpus.ts';
import {
  createEmptyNodeCase,
  formatMs,
  formatRatio,
  formatTable,
  measurePeakMemory,
  runOrThrow,
  timeInterleaved,
} from './measure.ts';
import { createBenchUser, createQuery, expectStdout } from './user.ts';

const LESSON_COUNT = 10_000;
const ROUND_COUNT = 9;

export async function measureChanges() {
  return [await measureSmallChanges(), await measureRegexLibraries(), await measureLongLines()].join('\n\n');
}

function runHook({ home, env }, fields, extraEnv = {}) {
  const input = JSON.stringify({ session_id: String(Math.random()), cwd: home, ...fields });
  return runOrThrow(process.execPath, [LESSONS, 'hook', 'claude'], { env: { ...env, ...extraEnv }, input });
}

const createShellCall = (command) => ({ hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command } });
const expectNoOutput = ({ stdout, stderr }) => assert.equal(stdout + stderr, '');

async function measureSmallChanges() {
  const files = generateLessons(LESSON_COUNT);
  const server = await startGitServer();
  const { url, dir, push } = server.host('bench/team', files);
  const user = createBenchUser();
  const { lessons } = user;
  await lessons('sync', url);
  const addLesson = (name, env = {}) =>
    lessons('add', '--name', name, '--trigger', `make ${name}`, '--body', `Check ${name} first.`, env);
  const pushEdit = (round) => {
    appendFileSync(join(dir, Object.keys(files)[0]), `\nEdit ${round}.\n`);
    commitFiles(dir);
    push();
  };
  const author = createBenchUser();
  const publish = () => author.lessons('publish', dir);
  const publishAndEdit = async (round) => {
    await publish();
    pushEdit(round);
  };
  const checkPullRequest = async () => {
    expectStdout(/1 item: 0 errors/)(await author.lessons('validate', dir, '--changed', '--base', 'HEAD~1'));
    return author.lessons('test', dir, '--changed', '--base', 'HEAD~1');
  };
  const syncOneEdit = async (round) => {
    pushEdit(round);
    expectStdout(/1 updated/)(await lessons('sync'));
  };
  const hook = { run: () => runHook(user, createShellCall('ls -la')), after: expectNoOutput };
  const search = { run: (round) => lessons('search', createQuery(files, round, 3)), after: expectStdout(/team:/) };
  const getSyncedId = (round) => `topic${round}/lesson-${1000 + round}`;
  // In this order, each change follows a hook or a search, and so finds a valid view.
  const rows = [
    ['`add`', 4, { run: (round) => addLesson(`own${round}`), after: expectStdout(/own\d/) }],
    ['First hook after `add`', 4, hook],
    ['`add`, by an agent', 4, { run: (round) => addLesson(`agent${round}`, { CLAUDECODE: '1' }) }],
    ['First search after `add`', 4, search],
    ['`edit`', 4, { run: (round) => lessons('edit', `own${round}`, '--priority', '6') }],
    ['First hook after `edit`', 4, hook],
    ['`edit` of a synced lesson', 4, { run: (round) => lessons('edit', getSyncedId(round), '--tag', 'edited') }],
    ['First hook after it', 4, hook],
    ['`archive` of a synced lesson', 5, { run: () => lessons('archive', 'lesson-77') }],
    ['First hook after `archive`', 4, hook],
    ['`restore`', 6, { run: () => lessons('restore', 'lesson-77') }],
    ['First hook after `restore`', 4, hook],
    ['First search after a sync of one file', 4, { ...search, before: syncOneEdit }],
    ['First hook after a sync of one file', 4, { ...hook, before: syncOneEdit }],
    ['First hook after a sync that changes nothing', 1.25, { ...hook, before: () => lessons('sync') }],
    ['Cold `search`', 1.8, search],
    ['`publish` after one edit', 35, { before: publishAndEdit, run: publish, after: expectStdout(/Published/) }],
    ["A pull request's `validate` and `test`", 25, { run: checkPullRequest, after: expectStdout(/1 lesson/) }],
  ];
  await hook.run();
  const cases = Object.fromEntries(rows.map(([name, , timedCase]) => [name, timedCase]));
  const { baseline, ...times } = await timeInterleaved({ baseline: createEmptyNodeCase(), ...cases }, ROUND_COUNT);
  await server.stop();
  return formatTable(
    [`Work at ${LESSON_COUNT.toLocaleString('en')} lessons`, 'Time', 'Ratio', 'Target'],
    [
      ['Empty Node process', formatMs(baseline), '', ''],
      ...rows.map(([name, target]) => [name, formatMs(times[name]), formatRatio(times[name] / baseline), `${target}×`]),
    ],
  );
}

/** Returns the time and the peak memory of the hook for `fields`. */
async function measureHook(user, fields, after) {
  const { time } = await timeInterleaved({ time: { run: () => runHook(user, fields), after } }, 3);
  return `${formatMs(time)}, ${await measurePeakMemory((env) => runHook(user, fields, env))} MB`;
}

async function createSubscriber(files) {
  const user = createBenchUser();
  await user.lessons('sync', createFixtureDirectory(files), '--name', 'team');
  return user;
}

/** Each function returns the regex of the lesson with index `n`. It matches `tool7 --flag7` for `n` = 7. */
const REGEX_KINDS = {
  'With a literal': (n) => `\\btool${n}\\s+--flag\\d+`,
  'Without a literal': (n) => `^[s-u][a-z]{${(n + 96) % 100}}[0-9]\\W{${3 + Math.floor(n / 100)}}[a-z]`,
};

async function measureRegexLibraries() {
  const rows = [];
  for (const [kind, createRegex] of Object.entries(REGEX_KINDS)) {
    for (const count of [1000, LESSON_COUNT]) {
      const lessons = Array.from({ length: count }, (_, n) => [
        `lessons/topic${n % 40}/lesson-${n}.md`,
        `---\nmatch:\n  calls:\n    - regex: '${createRegex(n)}'\n---\n# Lesson ${n}\n\nCheck case ${n}.\n`,
      ]);
      const user = await createSubscriber(Object.fromEntries(lessons));
      const { time } = await timeInterleaved({ time: { run: () => runHook(user, createShellCall('ls -la')) } }, 1);
      rows.push([
        `${kind}, ${count.toLocaleString('en')}`,
        formatMs(time),
        await measureHook(user, createShellCall('ls -la'), expectNoOutput),
        await measureHook(user, createShellCall('tool7 --flag7'), expectStdout(/Check case 7\./)),
      ]);
    }
  }
  return formatTable(['Regex-only lessons', 'First hook', 'Hook that fires nothing', 'Hook that fires'], rows);
}

async function measureLongLines() {
  const guard =
    '---\naction: block\nmatch:\n  calls:\n    - command: git push --force\n---\n# Do not force-push\n\nRebase.\n';
  const user = await createSubscriber({ ...generateLessons(143), 'registry/lessons/force-push.md': guard });
  const { words } = createTextGenerator(3);
  const repeatToLength = (length, createPart) => {
    let text = '';
    while (text.length < length) text += createPart();
    return text;
  };
  const lineKinds = {
    'Short commands': (length) => repeatToLength(length, () => `echo ${words(2)}; `),
    'One pipeline': (length) => repeatToLength(length, () => `grep ${words(1)} | `),
    'One command': (length) => `echo ${repeatToLength(length, () => `${words(8)} `)}; `,
    'A here-document': (length) => `cat > notes.md <<'EOF'\n${repeatToLength(length, () => `${words(8)}\n`)}EOF\n`,
  };
  const lengths = [10_000, 100_000, 1_000_000];
  const rows = [];
  for (const [kind, createLine] of Object.entries(lineKinds)) {
    const row = [kind];
    for (const length of lengths)
      row.push(await measureHook(user, createShellCall(`${createLine(length)}git push --force`), expectStdout(/deny/)));
    rows.push(row);
  }
  return formatTable(['Shell line that a guard denies', '10 KB', '100 KB', '1 MB'], rows);
}
