import { join } from 'node:path';
import { COUNTERS } from '../../src/hook/stats/tally.ts';
import { serializeUsageFile } from '../../src/hook/stats/usage-file.ts';
import { formatWeek, WEEK_MS } from '../../src/hook/stats/weeks.ts';
import { writeRootCommit } from '../../src/publish/side-branch.ts';
import { writeFiles } from '../support/files.ts';
import { execGit } from '../support/git.ts';

export const getWeekAgo = (count) => formatWeek(Date.now() - count * WEEK_MS);

/** `countsByAge` maps a number of weeks ago to the counts of each id. */
export function renderUsageFile(countsByAge, conversations = 1) {
  const toRow = ([id, counts]) => [id, ...COUNTERS.map((counter) => counts[counter] ?? 0)];
  const toWeek = ([age, countsById]) => ({
    week: getWeekAgo(Number(age)),
    conversations,
    rows: Object.entries(countsById).map(toRow),
  });
  return serializeUsageFile(Object.entries(countsByAge).map(toWeek));
}

/** Replaces the usage branch of the repository at `directory` with `files`, by path. */
export async function writeUsageBranch(directory, files) {
  const contents = new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)]));
  const commit = await writeRootCommit({ cwd: directory, env: {} }, { message: 'Usage', time: 0, files: contents });
  execGit(directory, 'update-ref', 'refs/heads/lessons-usage', commit);
}

/** Writes the log of a conversation, `ageDays` ago, in which `key` was advised, or paused a call that was then `outcome`. */
export function writeConversation({ agents }, name, key, outcome, ageDays = 0) {
  const shown = [{ key, priority: 5, as: 'advice', bytes: 100, isRecalled: outcome === 'recalled' || undefined }];
  const isPause = outcome === 'followed' || outcome === 'overridden';
  const events = [
    isPause
      ? { event: 'denied', denial: 'pause', shown, paused: [key], call: 1 }
      : { event: 'advised', shown, after: 0, by: 'a' },
    {
      event: { overridden: 'repeated', recurred: 'recurred', resolved: 'resolved' }[outcome] ?? 'continued',
      keys: [key],
    },
  ];
  const at = Date.now() - ageDays * 24 * 60 * 60_000;
  const path = `.lessons/conversations/claude.${name}.jsonl`;
  writeFiles(agents, { [path]: events.map((event) => `\n${JSON.stringify({ ...event, agent: '', at })}`).join('') });
  return join(agents, path);
}
