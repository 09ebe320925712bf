// Started by sync.ts. Both programs run on the same Node, against the same `git http-backend`.
import assert from 'node:assert/strict';
import { appendFileSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createTempDirectory } from '../support/files.ts';
import { commitFiles } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { generateLessons, generateSkills, loadSkillCorpus } from './corpus.ts';
import {
  createEmptyNodeCase,
  formatMs,
  formatRatio,
  formatTable,
  measurePeakMemory,
  runOrThrow,
  timeInterleaved,
} from './measure.ts';
import { createBenchUser, expectStdout } from './user.ts';

const [node, skillsScript, dataDirectory] = process.argv.slice(2);
// The first command under this Node stores its bytecode, as it does for a user.
await createBenchUser(node).lessons('--version');
const server = await startGitServer();
const rows = [];
const addRow = (operation, ours, theirs, note = '') =>
  rows.push([operation, formatMs(ours) + note, formatMs(theirs), formatRatio(theirs / ours)]);

const targetRows = [];
/** `target` is the highest ratio to the baseline or, with `isSpeedup`, the lowest factor by which `lessons` is faster. */
function addTargetRow(operation, ours, baseline, target, isSpeedup = false) {
  const ratio = isSpeedup ? baseline / ours : ours / baseline;
  const suffix = isSpeedup ? ' faster' : '';
  const result = (isSpeedup ? ratio >= target : ratio <= target) ? 'Met' : 'Missed';
  const ratios = [`${ratio.toFixed(1)}×${suffix}`, `${target}×${suffix}`];
  targetRows.push([operation, formatMs(ours), formatMs(baseline), ...ratios, result]);
}

function createComparisonUser() {
  const user = createBenchUser(node);
  mkdirSync(join(user.home, '.claude'));
  const env = { ...user.env, PATH: `${dirname(node)}:${user.env.PATH}`, DISABLE_TELEMETRY: '1', DO_NOT_TRACK: '1' };
  return { ...user, skills: (...args) => runOrThrow(node, [skillsScript, ...args], { cwd: user.home, env }) };
}

async function hostRegistry(name, files, { published = true } = {}) {
  const registry = server.host(`bench/${name}`, files);
  if (published) await createBenchUser().lessons('publish', registry.dir);
  return registry;
}

/**
 * Installs with `skills` from the first registry and with `lessons` from each, and clones the first. Returns the times
 * and the last users.
 */
async function timeInstall(count, ...registries) {
  const users = {};
  const createCase = (name, run) => ({
    before: () => (users[name] = createComparisonUser()),
    run: () => run(users[name]),
    // `skills` omits skills with no description, and keeps only one of two with the same name.
    after: () => assert.ok(readdirSync(join(users[name].home, '.claude/skills')).length >= count * 0.99),
  });
  const add = ['add', registries[0].url, '--skill', '*', '-g', '-a', 'claude-code', '-a', 'codex', '-y'];
  const ours = registries.map(({ url }, index) => [index, createCase(index, (user) => user.lessons('sync', url))]);
  const { env } = createBenchUser();
  const clone = {
    run: () =>
      runOrThrow('git', ['clone', '--quiet', '--depth', '1', registries[0].url, createTempDirectory()], { env }),
  };
  return {
    time: await timeInterleaved(
      { clone, ...Object.fromEntries(ours), skills: createCase('skills', (user) => user.skills(...add)) },
      count < 1000 ? 9 : 3,
    ),
    users,
  };
}

for (const [operation, count, bundled, target] of [
  ['20 skills with 400 bundled files, 11 MB', 20, 20, 2.5],
  ['200 skills', 200, 0, 4],
]) {
  const { time } = await timeInstall(count, await hostRegistry(`some${count}`, generateSkills(count, { bundled })));
  addRow(`First install, ${operation}`, time[0], time.skills);
  addTargetRow(`First sync of ${operation}, against \`skills\``, time[0], time.skills, target, true);
}

const files = loadSkillCorpus(dataDirectory);
const many = await hostRegistry('many', files);
const { time, users } = await timeInstall(2333, many, await hostRegistry('plain', files, { published: false }));
const memory = await measurePeakMemory((env) => createComparisonUser().lessons('sync', many.url, env));
addRow('First install, 2,333 skills', time[0], time.skills, `, ${memory} MB`);
addRow('The same from a plain repository', time[1], time.skills);
addTargetRow('First sync of 2,333 skills, against `git clone --depth 1`', time[0], time.clone, 2.5);
addTargetRow('First sync of 2,333 skills, against `skills`', time[0], time.skills, 13, true);

const [ours, theirs] = [users[0], users.skills];
const edited = Object.keys(files).find((path) => String(files[path]).includes(`\nname: ${path.split('/')[1]}\n`));
const expectEdit = (user) => (_, round) =>
  assert.ok(readFileSync(join(user.agents, edited), 'utf8').includes(`Edit ${round}.`));
const edit = (round) => {
  appendFileSync(join(many.dir, edited), `\nEdit ${round}.\n`);
  commitFiles(many.dir);
  many.push();
};
const update = () => theirs.skills('update', '-g', '-y');
const operations = {
  'Nothing changed': [{ run: () => ours.lessons('sync') }, { run: update }],
  'One file changed': [
    { before: edit, run: () => ours.lessons('sync'), after: expectEdit(ours) },
    { run: update, after: expectEdit(theirs) },
  ],
  List: [{ run: () => ours.lessons('list'), after: expectStdout(/many:/) }, { run: () => theirs.skills('list', '-g') }],
};
for (const [operation, [lessons, skills]] of Object.entries(operations)) {
  const measured = await timeInterleaved({ lessons, skills }, 3);
  addRow(`${operation}, 2,333 skills`, measured.lessons, measured.skills);
}

const large = await hostRegistry('large', generateLessons(10_000));
// The Node that `skills` needs starts several times more slowly, which would lower each ratio to an empty process.
const reader = createBenchUser();
const syncAndGetBytesDownloaded = async (...args) => {
  server.requests.length = 0;
  await reader.lessons('sync', ...args);
  return server.requests.reduce((sum, { bytes }) => sum + bytes, 0);
};
const first = await syncAndGetBytesDownloaded(large.url);
commitFiles(large.dir, { 'registry/lessons/topic1/lesson-1.md': Object.values(generateLessons(2, 9))[1] });
large.push();
await createBenchUser().lessons('publish', large.dir);
const second = await syncAndGetBytesDownloaded();

const createSyncCase = (pattern, before) => ({
  before,
  run: () => reader.lessons('sync'),
  after: expectStdout(pattern),
});
const editLesson = (round) => {
  appendFileSync(join(large.dir, 'registry/lessons/topic1/lesson-1.md'), `\nEdit ${round}.\n`);
  commitFiles(large.dir);
  large.push();
};
const syncTimes = await timeInterleaved(
  {
    baseline: createEmptyNodeCase(),
    changed: createSyncCase(/1 updated/, editLesson),
    unchanged: createSyncCase(/up to date/),
  },
  9,
);
const AT_SCALE = '10,000 lessons, against an empty Node process';
addTargetRow(`\`sync\`, nothing changed, ${AT_SCALE}`, syncTimes.unchanged, syncTimes.baseline, 6);
addTargetRow(`\`sync\`, one file changed, ${AT_SCALE}`, syncTimes.changed, syncTimes.baseline, 12);
await server.stop();

console.log(formatTable(['Work', '`lessons`', '`skills` 1.7.4', 'Faster by'], rows));
console.log(`\n${formatTable(['Work', '`lessons`', 'Baseline', 'Ratio', 'Target', 'Result'], targetRows)}`);
console.log(
  `\nOne lesson edited among 10,000 downloads ${second} of the first install's ${first} bytes: ${((100 * second) / first).toFixed(3)}%.`,
);
