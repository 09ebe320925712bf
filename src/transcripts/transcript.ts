import { describeUtf16 } from '../format/encoding.ts';
import { LessonsError } from '../format/errors.ts';
import { formatBytes } from '../format/limits.ts';
import { parseClaudeRecord } from './claude.ts';
import { parseCodexRecord } from './codex.ts';
import type { ParserState, RawRecord, RecordParser, ShellCall, TranscriptEvent, TranscriptMetadata } from './events.ts';
import { getText, parseLine } from './events.ts';
import { inferGeminiMetadata, parseGeminiRecord } from './gemini.ts';
import { MAX_LINE_BYTES, readLines } from './lines.ts';

/** The state needed to resume parsing. It contains no conversation text. */
export interface Bookmark extends TranscriptMetadata {
  offset: number;
}

/** A line that holds no known record. `line` counts from 1, starting at the bookmark. */
export interface SkippedLine {
  file: string;
  line: number;
  reason: string;
}

/** A call with no result within this many bytes is treated as abandoned. */
const MAX_PENDING_CALL_BYTES = 4 * 1024 * 1024;

/** A log of Claude Code, Codex or Gemini CLI, or JSON lines of `{command, output, failed}`. */
export class Transcript {
  readonly #file: string;
  readonly #state: ParserState;
  #offset: number;

  constructor(file: string, { offset, ...metadata }: Bookmark = { offset: 0 }) {
    this.#file = file;
    this.#offset = offset;
    this.#state = {
      metadata: metadata.cwd ? metadata : { ...metadata, ...inferGeminiMetadata(file) },
      pendingCalls: new Map(),
      emittedIds: new Set(),
    };
  }

  /** Skips each line that cannot be parsed, and calls `onSkip` for it. Throws `bad-encoding` for a UTF-16 file. */
  *events(onSkip?: (skipped: SkippedLine) => void): Generator<TranscriptEvent> {
    let lineNumber = 0;
    for (const { text, offset, next } of readLines(this.#file, this.#offset)) {
      const encodingError = offset === 0 && describeUtf16(text);
      if (encodingError)
        throw new LessonsError('bad-encoding', `${this.#file} ${encodingError}`, { hint: 'Save it as UTF-8.' });
      lineNumber++;
      const line = parseLine(text);
      const reason = onSkip && getSkipReason(line, text, (next ?? offset) - offset);
      if (reason) onSkip({ file: this.#file, line: lineNumber, reason });
      for (const event of line ? selectParser(line)(line, offset, this.#state) : []) {
        const isEmpty = 'text' in event && !event.text;
        if (!isEmpty && !(event.kind === 'user' && this.#state.metadata.isSubagent)) yield event;
      }
      this.#offset = next ?? offset;
    }
  }

  /** Returns the resume point, which precedes any call whose result is pending. */
  bookmark(): Bookmark {
    const pendingCall = [...this.#state.pendingCalls.values()].find(
      ({ offset }) => this.#offset - offset < MAX_PENDING_CALL_BYTES,
    );
    const { conversation, cwd, isSubagent } = this.#state.metadata;
    const asString = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
    const offset = pendingCall?.offset ?? this.#offset;
    return { conversation: asString(conversation), cwd: asString(cwd), isSubagent, offset };
  }
}

export function* readShellCalls(file: string, onSkip?: (skipped: SkippedLine) => void): Generator<ShellCall> {
  for (const event of new Transcript(file).events(onSkip)) {
    if (event.kind === 'shell') yield { command: event.command, output: event.output, failed: event.failed };
  }
}

function getSkipReason(line: RawRecord, text: string, byteCount: number): string | undefined {
  if (!line && byteCount > MAX_LINE_BYTES) return `the line is over ${formatBytes(MAX_LINE_BYTES)}`;
  if (!line) return text.trim() ? 'the line is not one JSON object' : undefined;
  // Gemini CLI's updates, such as `$set`, have no `type`.
  const isHostRecord = line.type || selectParser(line) !== parseClaudeRecord || Object.keys(line)[0]?.startsWith('$');
  return isHostRecord ? undefined : 'the object has no "command" string';
}

function selectParser(line: RawRecord): RecordParser {
  if (line.payload) return parseCodexRecord;
  if (typeof line.command === 'string' && !line.type) return parseCallRecord;
  return line.projectHash || (line.id && !line.message) ? parseGeminiRecord : parseClaudeRecord;
}

function* parseCallRecord({ command, output, failed }: RawRecord, offset: number): Iterable<TranscriptEvent> {
  yield { kind: 'shell', command, output: getText(output), failed: failed === true, offset };
}
