// Codex's rollout files. Events come only from completed items, because raw model traffic includes injected text.
import type { ParserState, RawRecord, TranscriptEvent } from './events.ts';
import { getText, RECENT_REPLY_COUNT, toArray } from './events.ts';
import { readRecordsBackward } from './lines-backward.ts';

interface RecentActivity {
  /** Reply texts and failures, newest first. */
  entries: { kind: 'words' | 'failure'; text: unknown; exitCode?: number; command?: string }[];
  replyId?: string;
}

const ACTIVITY_FILTER = /"(\w+_call|\w+_call_output|AgentMessage|CommandExecution|compacted)"/;
const PATCH_FAILURE = /^(Script error:\n)?apply_patch verification failed/;
const SHELL = /(?:sh|powershell|cmd)(?:\.exe)?$/i;

export function* parseCodexRecord(record: RawRecord, offset: number, state: ParserState): Iterable<TranscriptEvent> {
  const [{ type, payload }, { metadata }] = [record, state];
  if (type === 'session_meta') {
    metadata.conversation ??= payload.session_id ?? payload.id;
    metadata.cwd ??= payload.cwd;
    metadata.isSubagent ??= payload.source?.subagent !== undefined;
  }
  if (type !== 'event_msg' || payload.type !== 'item_completed') return;
  const { item } = payload;
  if (item?.type === 'UserMessage') yield { kind: 'user', text: getText(item.content), offset };
  if (item?.type === 'AgentMessage') yield { kind: 'agent', text: getText(item.content), offset };
  if (item?.type === 'McpToolCall') yield { kind: 'output', text: getText(item.result?.content), offset };
  if (item?.type === 'FileChange') yield { kind: 'edit', offset };
  if (item?.type === 'CommandExecution') {
    const command = toShellLine(item.command);
    const failed = item.status !== 'completed' || Boolean(item.exit_code);
    yield { kind: 'shell', command, output: getText(item.aggregated_output), failed, offset };
  }
}

/** Returns the completed command `callId`, if it is among the latest records. */
export function findCommand(file: string | null | undefined, callId: string | undefined): TranscriptEvent | undefined {
  for (const record of readRecordsBackward(file, /"CommandExecution"/))
    if (record.payload?.item?.id === callId)
      return [...parseCodexRecord(record, 0, { metadata: {}, pendingCalls: new Map(), emittedIds: new Set() })][0];
  return undefined;
}

function toShellLine(command: unknown): string {
  const argv = toArray(command).filter((word) => typeof word === 'string');
  const isScript = SHELL.test(argv[0] ?? '') && /^(?:-l?c|-command|\/c)$/i.test(argv.at(-2) ?? '');
  return isScript ? (argv.at(-1) ?? '') : argv.join(' ');
}

/**
 * Reads the latest replies, with their patch failures and the exit code of the command `callId`. All calls of a reply
 * precede their outputs, so the last output before the latest calls identifies the latest reply. `replyId` is
 * undefined if each of those calls has an output, because the current call is then not among them.
 */
export function readRecentActivity(file: string | null | undefined, callId: string | undefined): RecentActivity {
  const entries: RecentActivity['entries'] = [];
  const replyIds: string[] = [];
  const completedCallIds = new Set();
  let [isInCallGroup, hasRunningCall] = [false, false];
  for (const { type: recordType, payload } of readRecordsBackward(file, ACTIVITY_FILTER)) {
    if (recordType === 'compacted') break;
    const { type, id, call_id, content, output, exit_code, aggregated_output, command } =
      payload?.item ?? payload ?? {};
    if (type?.endsWith('_call')) {
      isInCallGroup = true;
      hasRunningCall ||= replyIds.length === 0 && !completedCallIds.has(call_id);
    } else if (type?.endsWith('_call_output')) {
      completedCallIds.add(call_id);
      if (isInCallGroup && replyIds.push(call_id ?? '') === RECENT_REPLY_COUNT) break;
      isInCallGroup = false;
    }
    if (type === 'AgentMessage') for (const { text } of toArray(content)) entries.push({ kind: 'words', text });
    if (exit_code && id === callId)
      entries.push({ kind: 'failure', text: aggregated_output, exitCode: exit_code, command: toShellLine(command) });
    for (const { text } of Array.isArray(output) ? toArray(output) : [{ text: output }])
      if (PATCH_FAILURE.test(text)) entries.push({ kind: 'failure', text });
  }
  return { entries, replyId: hasRunningCall ? (replyIds[0] ?? 'first') : undefined };
}
