// All output goes through here, so that no control character in an item or a path reaches the terminal.
import { styleText } from 'node:util';
import type { Failure } from '../format/errors.ts';
import { isRunByAgent } from '../home/agent.ts';
import { type OutputStream, openStdout } from './stdout.ts';

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** Text, or text with a style. */
export type Part = string | [style: Style, text: string];

const MAX_COLUMN_WIDTH = 48;
const CONTROLS = /[^\t -~\xa0-\u2027\u202f-\u2065\u206a-\uffff]/g;
const INVISIBLE_RUN = /\p{Default_Ignorable_Code_Point}+/gu;
/** The joiners and variation selectors that emoji and some scripts need. */
const JOINER = /^(?:\ufe0f?\u200d|\u200c|\ufe0f)$/;

const escapeCodeUnit = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Replaces control and bidirectional characters with escapes that are also valid JSON. */
export function escapeControlCharacters(text: string): string {
  return text.replace(CONTROLS, escapeCodeUnit);
}

/** A model reads text in characters that a terminal does not draw, so a reviewer must see them. */
function escapeInvisibleCharacters(text: string): string {
  return text.replace(INVISIBLE_RUN, (run) => (JOINER.test(run) ? run : run.replace(/./g, escapeCodeUnit)));
}

function renderParts(parts: Part[], stream: OutputStream): string {
  const renderPart = (part: Part): string => {
    if (typeof part === 'string') return escapeControlCharacters(part);
    const text = escapeControlCharacters(part[1]);
    return supportsColor(stream) ? styleText(part[0], text, { validateStream: false }) : text;
  };
  return parts.map(renderPart).join('');
}

const colorSupport = new Map<OutputStream, boolean>();

/** Memoized, because reading `process.env` is slow. */
function supportsColor(stream: OutputStream): boolean {
  if (!colorSupport.has(stream)) {
    const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
    colorSupport.set(
      stream,
      !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : stream.isTTY === true && TERM !== 'dumb'),
    );
  }
  return colorSupport.get(stream) === true;
}

export class Output {
  readonly isJson: boolean;
  #lines: string[] = [];
  #hasProgress = false;
  #progressAt = 0;

  readonly #stream: OutputStream;

  /** `stream` receives what would otherwise go to stdout. */
  constructor(isJson: boolean, stream: OutputStream = openStdout()) {
    this.isJson = isJson;
    this.#stream = stream;
  }

  /** False inside an agent: some hosts give commands a terminal that no person reads. */
  get canPrompt(): boolean {
    return !this.isJson && openStdout().isTTY === true && process.stdin.isTTY && !isRunByAgent();
  }

  /** Prints `value` as JSON under --json, and otherwise calls `print`. */
  result(value: unknown, print?: () => void): void {
    if (this.isJson) this.#lines.push(JSON.stringify(value, null, 2).replace(/[\x7f-\x9f]/g, escapeControlCharacters));
    else print?.();
  }

  /** Prints a line to stdout, except under --json. */
  line(...parts: Part[]): void {
    if (!this.isJson) this.#lines.push(renderParts(parts, this.#stream));
  }

  text(text: string): void {
    for (const line of escapeInvisibleCharacters(text).trimEnd().split(/\r?\n/)) this.line(line);
  }

  patch(patch: string): void {
    for (const line of escapeInvisibleCharacters(patch).trimEnd().split(/\r?\n/))
      this.line(line[0] === '+' ? ['green', line] : line[0] === '-' ? ['red', line] : line);
  }

  /** Prints aligned columns. The last column is truncated to the terminal's width. */
  table(rows: Part[][]): void {
    const texts = rows.map((row) =>
      row.map((cell) => (typeof cell === 'string' ? cell : cell[1]).replace(/\s\s+|[^\S ]/g, ' ')),
    );
    const widths = (texts[0] ?? [])
      .slice(0, -1)
      .map((_, column) => texts.reduce((max, row) => Math.max(max, row[column]?.length ?? 0), 0));
    const { columns = Number.POSITIVE_INFINITY } = openStdout();
    for (const [index, row] of rows.entries()) {
      let remainingWidth = columns;
      const fitToColumn = (text: string, column: number): string => {
        const width = widths[column];
        if (width !== undefined) return `${text.padEnd(Math.min(width, MAX_COLUMN_WIDTH))}  `;
        return text.length > remainingWidth && remainingWidth > 20 ? `${text.slice(0, remainingWidth - 1)}…` : text;
      };
      const cells = row.map((cell, column): Part => {
        const text = fitToColumn(texts[index]?.[column] ?? '', column);
        remainingWidth -= text.length;
        return typeof cell === 'string' ? text : [cell[0], text];
      });
      this.line(...cells);
    }
  }

  /** Prints a line to stderr. */
  note(...parts: Part[]): void {
    this.flush();
    process.stderr.write(`${renderParts(parts, process.stderr)}\n`);
  }

  /** Prints a failure that did not end the command, and its hint, to stderr. */
  failure(severity: 'warning' | 'error', { message, hint }: Omit<Failure, 'code'>, prefix = ''): void {
    this.note([severity === 'error' ? 'red' : 'yellow', `${severity}: `], prefix + message.replace(/\s+/g, ' '));
    if (hint) this.note(hint);
  }

  /** Prints a status line that the next output overwrites, if stderr is a terminal. */
  progress(text: string): void {
    if (!process.stderr.isTTY || Date.now() - this.#progressAt < 50) return;
    this.#hasProgress = true;
    this.#progressAt = Date.now();
    process.stderr.write(`\r${escapeControlCharacters(text).slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
  }

  flush(): void {
    if (this.#hasProgress) process.stderr.write('\r\x1b[K');
    this.#hasProgress = false;
    const text = this.#lines.map((line) => `${line}\n`).join('');
    // GitHub's runner interprets `##[` as a command anywhere in a line.
    const isRunner = process.env.GITHUB_ACTIONS === 'true';
    if (text) this.#stream.write(isRunner ? text.replaceAll('##[', this.isJson ? '##\\u005b' : '## [') : text);
    this.#lines = [];
  }
}

export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
