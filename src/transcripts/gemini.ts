// Gemini CLI's chat logs, in which a message is appended again each time one of its calls changes status.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ignoreMissingFile } from '../format/errors.ts';
import type { ParserState, RawRecord, TranscriptEvent, TranscriptMetadata } from './events.ts';
import { getText, RECENT_REPLY_COUNT, stripTag, toArray } from './events.ts';
import { readRecordsBackward } from './lines-backward.ts';

interface RecentActivity {
  replyId?: string;
  compaction?: string;
  /** The unfinished calls of the latest reply. */
  runningCalls: RawRecord[];
  texts: unknown[];
  errors: unknown[];
}

/** `agent` is '' for the main agent. */
export type CallerActivity = RecentActivity & { agent: string };

/** The reply that the host inserts after a compaction summary. */
const SUMMARY_ACKNOWLEDGEMENT = 'Got it. Thanks for the additional context!';
// A command that was killed or timed out still has the status `success`.
const CANCELLED = /^Command was (?:automatically )?cancelled /;
const FAILURE_TRAILER = /\n(?:Exit Code: -?[1-9]\d*|Signal: \w+)(?:\nBackground PIDs: .*)?$/;

const isFinished = ({ status }: RawRecord): boolean => ['success', 'error', 'cancelled'].includes(status);
const listResponses = ({ result }: RawRecord): RawRecord[] =>
  toArray(result).map((part) => part.functionResponse?.response);

export function* parseGeminiRecord(record: RawRecord, offset: number, state: ParserState): Iterable<TranscriptEvent> {
  const { metadata, emittedIds } = state;
  if (record.projectHash) {
    metadata.conversation ??= record.sessionId;
    metadata.isSubagent ??= record.kind === 'subagent';
  }
  const isNew = (id: string): boolean => emittedIds.size < emittedIds.add(id).size;
  if (record.type === 'user' && isNew(record.id)) {
    const text = stripTag(
      stripTag(getText(record.displayContent ?? record.content), 'hook_context'),
      'session_context',
    );
    yield { kind: 'user', text, offset };
  }
  if (record.type !== 'gemini') return;
  const text = getText(record.content);
  if (text && isNew(record.id)) yield { kind: 'agent', text, offset };
  for (const call of toArray(record.toolCalls)) {
    const { id, name, args, status } = call;
    if (!isFinished(call) || !isNew(id)) continue;
    if (name === 'replace' || name === 'write_file') yield { kind: 'edit', offset };
    const [response] = listResponses(call);
    const output = stripTag(getText(response?.output ?? response?.error), 'hook_context')
      .replace(/^(?:<untrusted_context>\n)?(?:Output: (?:\(empty\)(?=\n|$))?)?/, '')
      .replace(/(?:\nProcess Group PGID: \d+)?(?:\n<\/untrusted_context>)?$/, '');
    if (name !== 'run_shell_command' || typeof args?.command !== 'string') {
      yield { kind: 'output', text: output, offset };
      continue;
    }
    const failed = status !== 'success' || CANCELLED.test(output) || FAILURE_TRAILER.test(output.slice(-200));
    yield { kind: 'shell', command: args.command, output, failed, offset };
  }
}

/** A log has no cwd, but is stored in `tmp/SLUG/chats`, or for a subagent in `tmp/SLUG/chats/CONVERSATION`. */
export function inferGeminiMetadata(file: string): TranscriptMetadata {
  const directory = dirname(file);
  if (basename(directory) === 'chats') return { cwd: findProjectPath(directory) };
  return basename(dirname(directory)) === 'chats'
    ? { cwd: findProjectPath(dirname(directory)), conversation: basename(directory) }
    : {};
}

function findProjectPath(chats: string): string | undefined {
  try {
    const { projects } = JSON.parse(readFileSync(join(chats, '../../../projects.json'), 'utf8'));
    return Object.keys(projects).find((path) => projects[path] === basename(dirname(chats)));
  } catch {
    return undefined;
  }
}

/** Reads the latest replies in `file`, back to the last compaction. */
export function readRecentActivity(file: string | null | undefined): RecentActivity {
  const repliesById = new Map<string, RawRecord>();
  let compaction: string | undefined;
  for (const record of readRecordsBackward(file, /"gemini"/)) {
    if (record.type !== 'gemini' || repliesById.has(record.id)) continue;
    if (repliesById.size === RECENT_REPLY_COUNT) break;
    if (typeof record.content === 'string') repliesById.set(record.id, record);
    else if (record.content?.[0]?.text === SUMMARY_ACKNOWLEDGEMENT) compaction = record.id;
    if (compaction) break;
  }
  const replies = [...repliesById.values()];
  return {
    replyId: replies[0]?.id,
    compaction,
    runningCalls: toArray(replies[0]?.toolCalls).filter((call) => !isFinished(call)),
    texts: replies.map(({ content }) => content),
    errors: replies
      .flatMap(({ toolCalls }) => toArray(toolCalls).flatMap(listResponses))
      .map((result) => result?.error),
  };
}

/** Returns the activity of the agent whose latest reply contains `call`. `file` is the main transcript. */
export function findCaller(
  file: string | null | undefined,
  sessionId: string | undefined,
  call: RawRecord,
): CallerActivity {
  const args = JSON.stringify(call.args);
  const isSameTool = ({ name }: RawRecord): boolean => name === call.name;
  const isSameCall = (other: RawRecord): boolean => isSameTool(other) && JSON.stringify(other.args) === args;
  const main = { ...readRecentActivity(file), agent: '' };
  if (main.runningCalls.some(isSameCall)) return main;
  const subagentFiles = file && sessionId ? listSubagentFiles(file, sessionId) : [];
  const subagents = subagentFiles.map((path) => ({ ...readRecentActivity(path), agent: basename(path, '.jsonl') }));
  return (
    subagents.find(({ runningCalls }) => runningCalls.some(isSameCall)) ??
    // Another hook may have rewritten the arguments.
    [main, ...subagents].find(({ runningCalls }) => runningCalls.some(isSameTool)) ?? { ...main, replyId: undefined }
  );
}

/** Returns the subagent transcripts that were modified no earlier than `mainFile`. */
function listSubagentFiles(mainFile: string, sessionId: string): string[] {
  const getMtime = (file: string): number => ignoreMissingFile(() => statSync(file).mtimeMs) ?? 0;
  const directory = join(dirname(mainFile), sessionId);
  const mainMtime = getMtime(mainFile);
  return (ignoreMissingFile(() => readdirSync(directory)) ?? [])
    .map((name) => join(directory, name))
    .filter((file) => file.endsWith('.jsonl') && getMtime(file) >= mainMtime);
}
