// Host-independent transcript events, and helpers for the parsers. Events exclude text that a host injected.

export interface ShellCall {
  command: string;
  output: string;
  failed: boolean;
}

type EventData =
  /** Text written by the user or by the agent. */
  | { kind: 'user' | 'agent'; text: string }
  | ({ kind: 'shell' } & ShellCall)
  /** The output of a tool other than the shell. */
  | { kind: 'output'; text: string }
  /** A file was changed by a tool other than the shell. */
  | { kind: 'edit' };

/** Parsing from the byte `offset` yields the event again. */
export type TranscriptEvent = EventData & { offset: number };

/** Read from the first records of a transcript. */
export interface TranscriptMetadata {
  conversation?: string;
  cwd?: string;
  /** Its prompts come from another agent. */
  isSubagent?: boolean;
}

export interface ParserState {
  metadata: TranscriptMetadata;
  /** Shell calls whose result has not come yet, by id. */
  pendingCalls: Map<string, { command: string; offset: number }>;
  /** Ids of emitted messages and calls, for a host that rewrites a message as it grows. */
  emittedIds: Set<string>;
}

// biome-ignore lint/suspicious/noExplicitAny: log formats are unstable, so each parser validates what it uses
export type RawRecord = any;

export type RecordParser = (line: RawRecord, offset: number, state: ParserState) => Iterable<TranscriptEvent>;

/** How many of the model's latest replies a hook reads. */
export const RECENT_REPLY_COUNT = 3;

export const toArray = (value: unknown): RawRecord[] => (Array.isArray(value) ? value.filter(Boolean) : []);

/** Returns the text of `content`, which is a string or an array of parts. */
export function getText(content: unknown): string {
  if (typeof content === 'string') return content;
  return toArray(content)
    .flatMap(({ text, thought }) => (typeof text === 'string' && !thought ? text : []))
    .join('\n');
}

/** Removes each `<tag>` element from `text`, including an unclosed one. */
export function stripTag(text: string, tag: string): string {
  const [first, ...rest] = text.split(`<${tag}>`);
  return [first, ...rest.flatMap((part) => part.split(`</${tag}>`).slice(1))].join('').trim();
}

/** Returns undefined unless `text` is one JSON object. The host may still be writing the last line. */
export function parseLine(text: string): RawRecord {
  try {
    return text.trimStart().startsWith('{') ? JSON.parse(text.trimStart()) : undefined;
  } catch {
    return undefined;
  }
}
