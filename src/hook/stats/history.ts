// history.jsonl has one line for each conversation whose log has expired.
import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { appendToLog, listLogs, readLog } from '../../home/log-file.ts';
import type { Home } from '../../home/paths.ts';
import { hashText } from '../firings.ts';
import { readSessionLog, type SessionLogRecord } from '../session-log.ts';
import { DAY_MS, sumTallies, type Tally, tallyRecords } from './tally.ts';

/** 0.1.0 wrote only the array. */
type HistoryLine = { conversation: string; tallies: Tally[] } | Tally[];

export interface ConversationLog {
  host: string;
  changedAt: number;
  records: SessionLogRecord[];
  tallies: Tally[];
}

const LOG_TTL_MS = 30 * DAY_MS;

const getHistoryFile = (user: Home): string => join(user.state, 'history.jsonl');

/** A conversation that is resumed after its log has expired starts a log with another id. */
const getConversationId = (file: string, records: SessionLogRecord[]): string =>
  `${hashText(basename(file))} ${records[0]?.at}`;

/** Returns the logs, most recent first, and the tallies of each conversation, including those of expired logs. */
export function readConversations(user: Home): { logs: ConversationLog[]; conversations: Tally[][] } {
  const conversations = new Map<string | number, Tally[]>();
  const logs = listLogs(user).map(({ file, host, changedAt }) => {
    const records = readSessionLog(file);
    const tallies = tallyRecords(records);
    conversations.set(getConversationId(file, records), tallies);
    return { host, changedAt, records, tallies };
  });
  // Read after the logs, so that a log that is compacted meanwhile is found here.
  for (const [index, line] of readLog<HistoryLine>(getHistoryFile(user)).entries()) {
    const [id, tallies] = Array.isArray(line) ? [index, line] : [line.conversation, line.tallies];
    if (Array.isArray(tallies) && !conversations.has(id))
      conversations.set(
        id,
        tallies.filter((tally) => typeof tally?.id === 'string'),
      );
  }
  return { logs, conversations: [...conversations.values()].filter((tallies) => tallies.length > 0) };
}

/** Replaces each expired log with its daily counts. A line that an interrupted or concurrent run repeats counts once. */
export function compactOldLogs(user: Home): void {
  for (const { file, changedAt } of listLogs(user)) {
    if (Date.now() - changedAt < LOG_TTL_MS) continue;
    const records = readSessionLog(file);
    const tallies = sumTallies(
      tallyRecords(records),
      ({ id, registryHash, at = 0 }) => `${Math.floor(at / DAY_MS)} ${registryHash} ${id}`,
    );
    if (tallies.length > 0)
      appendToLog(getHistoryFile(user), { conversation: getConversationId(file, records), tallies });
    rmSync(file, { force: true });
  }
}
