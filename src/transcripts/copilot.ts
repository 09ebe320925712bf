// Copilot CLI's `events.jsonl`, which holds the records of the main agent and of its subagents.
import { RECENT_REPLY_COUNT } from './events.ts';
import { readRecordsBackward } from './lines-backward.ts';

interface RecentActivity {
  /** The texts of the latest replies, newest first. */
  texts: unknown[];
  /** The id of a compaction that completed during those replies. */
  compaction?: string;
}

const ACTIVITY_FILTER = /"(assistant\.message|session\.compaction_complete)"/;

/** `agentId` is undefined for the main agent. */
export function readRecentActivity(file: string | null | undefined, agentId: string | undefined): RecentActivity {
  const texts: unknown[] = [];
  for (const record of readRecordsBackward(file, ACTIVITY_FILTER)) {
    if (record.agentId !== agentId) continue;
    if (record.type === 'session.compaction_complete' && record.data?.success) return { texts, compaction: record.id };
    if (record.type === 'assistant.message' && texts.push(record.data?.content) === RECENT_REPLY_COUNT) break;
  }
  return { texts };
}
