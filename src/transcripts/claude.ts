// Claude Code's log on disk, and its `--output-format stream-json`.
import type { ParserState, RawRecord, TranscriptEvent } from './events.ts';
import { getText, RECENT_REPLY_COUNT, stripTag, toArray } from './events.ts';
import { readRecordsBackward } from './lines-backward.ts';

const EDIT_TOOLS = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit'];
/** Tags that the host and editors add to a prompt. */
const INJECTED_TAGS = ['system-reminder', 'ide_opened_file', 'ide_selection'];
const REFUSAL = /^The user doesn't want to proceed[\s\S]{0,400}?the user said:\s*/;

export function* parseClaudeRecord(record: RawRecord, offset: number, state: ParserState): Iterable<TranscriptEvent> {
  const { metadata, pendingCalls } = state;
  metadata.conversation ??= record.sessionId ?? record.session_id;
  metadata.cwd ??= record.cwd;
  const content = record.message?.content;
  if (record.type === 'assistant') {
    yield { kind: 'agent', text: getText(content), offset };
    for (const { type, id, name, input } of getReplyBlocks(record)) {
      if (type !== 'tool_use') continue;
      if (name === 'Bash' && typeof input?.command === 'string')
        pendingCalls.set(id, { command: input.command, offset });
      if (EDIT_TOOLS.includes(name)) yield { kind: 'edit', offset };
    }
  }
  // A prompt submitted during a turn is stored as an attachment.
  const { type, commandMode, prompt } = record.attachment ?? {};
  if (type === 'queued_command' && commandMode === 'prompt') yield* parseUserText(record, prompt, offset);
  if (record.type !== 'user') return;
  for (const { tool_use_id: id, content: result, is_error } of toArray(content)) {
    const call = pendingCalls.get(id);
    if (!call) {
      yield { kind: 'output', text: getText(result), offset };
      continue;
    }
    pendingCalls.delete(id);
    const output = stripTag(getText(result), 'system-reminder');
    yield { kind: 'shell', ...call, output, failed: is_error === true };
    if (is_error && REFUSAL.test(output))
      yield { kind: 'user', text: output.replace(REFUSAL, ''), offset: call.offset };
  }
  yield* parseUserText(record, content, offset);
}

function* parseUserText(record: RawRecord, content: unknown, offset: number): Iterable<TranscriptEvent> {
  if (record.isMeta || record.isSynthetic || record.isCompactSummary || record.isSidechain || record.parent_tool_use_id)
    return;
  const text = INJECTED_TAGS.reduce(stripTag, getText(content));
  if (!/^(?:<[a-z-]+>|\[Request interrupted)/.test(text)) yield { kind: 'user', text, offset };
}

/** `file` is the main transcript. The subagent `agentId` has its own file below it. */
function readAgentRecords(file: string | null | undefined, agentId: string | undefined): Generator<RawRecord> {
  const agentFile = agentId ? file?.replace(/\.jsonl$/, () => `/subagents/agent-${agentId}.jsonl`) : file;
  return readRecordsBackward(agentFile, /"(assistant|compact_boundary)"|"parentUuid":null/);
}

const getReplyBlocks = ({ type, message }: RawRecord): RawRecord[] => toArray(type === 'assistant' && message?.content);

/** Returns the texts of the latest replies. The transcript lags, so a reply may appear only at a later call. */
export function readRecentTexts(file: string | null | undefined, agentId: string | undefined): unknown[] {
  const texts: unknown[] = [];
  const replyIds = new Set();
  for (const record of readAgentRecords(file, agentId)) {
    if (record.type === 'assistant') replyIds.add(record.message?.id);
    if (record.subtype === 'compact_boundary' || replyIds.size > RECENT_REPLY_COUNT) break;
    texts.push(...getReplyBlocks(record).map(({ text }) => text));
    // No prompt event carries a subagent's task.
    if (agentId && record.type === 'user' && record.parentUuid === null) texts.push(record.message?.content);
  }
  return texts;
}

/** Returns the id of the reply that contains the tool call `callId`. */
export function findReplyId(file: string | null | undefined, agentId: string | undefined, callId: string): unknown {
  for (const record of readAgentRecords(file, agentId)) {
    if (getReplyBlocks(record).some(({ id }) => id === callId)) return record.message?.id;
  }
  return undefined;
}
