// Times `stats --team` over HTTP on loopback. Each run fetches the whole branch.
import assert from 'node:assert/strict';
import { getWeekAgo, renderUsageFile, writeUsageBranch } from '../stats/support.ts';
import { execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { renderLesson } from '../support/items.ts';
import { formatMs, formatTable, measurePeakMemory, timeInterleaved } from './measure.ts';
import { createBenchUser } from './user.ts';

const MACHINE_COUNT = 1000;
const LESSON_COUNT = 1000;
const SHAPES = [
  { weekCount: 26, rowCount: 10 },
  { weekCount: 1, rowCount: LESSON_COUNT },
];

function renderMachineFile(machine, { weekCount, rowCount }) {
  const createRow = (week, row) => {
    const seed = Math.imul(machine * 31 + week * 7 + row + 1, 0x9e3779b1) >>> 8;
    const counts = { advised: 1, paused: seed % 7, followed: seed % 3, recurred: seed % 2, bytes: seed % 4000 };
    return [`area/lesson-${(machine * 13 + week * 37 + row) % LESSON_COUNT}`, counts];
  };
  const createWeek = (_, week) =>
    Object.fromEntries(Array.from({ length: rowCount }, (_, row) => createRow(week, row)));
  return renderUsageFile({ ...Array.from({ length: weekCount }, createWeek) });
}

export async function measureUsage() {
  const server = await startGitServer();
  const lessons = Array.from({ length: LESSON_COUNT }, (_, n) => [
    `lessons/area/lesson-${n}.md`,
    renderLesson(`Lesson ${n}`, `match: {calls: [{command: tool${n}}]}`),
  ]);
  const { url, bare } = server.host('team', Object.fromEntries(lessons));
  const user = createBenchUser();
  await user.lessons('sync', url);
  const rows = [];
  for (const shape of SHAPES) {
    const files = Array.from({ length: MACHINE_COUNT }, (_, n) => [
      `${getWeekAgo(0)}/${n}.json`,
      renderMachineFile(n, shape),
    ]);
    await writeUsageBranch(bare, Object.fromEntries(files));
    execGit(bare, 'repack', '-adq');
    const totalRows = MACHINE_COUNT * shape.weekCount * shape.rowCount;
    const run = (env) => user.lessons('stats', '--team', '--json', env);
    const after = ({ stdout }) =>
      assert.equal(
        JSON.parse(stdout).overall.lessons.reduce((sum, { advised }) => sum + advised, 0),
        totalRows,
      );
    const { time } = await timeInterleaved({ time: { run: () => run({}), after } }, 3);
    rows.push([
      `${shape.weekCount} × ${shape.rowCount}`,
      totalRows.toLocaleString('en'),
      formatMs(time),
      `${await measurePeakMemory(run)} MB`,
    ]);
  }
  await server.stop();
  return formatTable(['Weeks × lessons per machine', 'Rows', '`stats --team`', 'Peak memory'], rows);
}
