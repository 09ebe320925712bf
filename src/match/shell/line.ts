import { toNfc } from '../../format/typography.ts';
import type { TouchedFile } from '../observation.ts';
import { type CallDirectories, type Directories, getDirectories } from '../paths.ts';
import type { MaskedLine } from './mask.ts';
import type { ParsedLine, SimpleCommand } from './parse.ts';
import { getTokenTexts, hasToken } from './tokens.ts';
import { getWrittenPathText } from './write-hints.ts';

/** A shell line. Loads the parser on demand, and caches each derived form. */
export class ShellLine {
  readonly source: string;
  readonly directories: Directories;
  #tokenTexts: string[] | undefined;
  #parsed: Promise<ParsedLine> | undefined;
  #writtenPaths: { text?: string } | undefined;
  readonly #masks = new Map<boolean, MaskedLine>();

  constructor(source: string, call: CallDirectories = {}) {
    this.directories = getDirectories(call);
    this.source = toNfc(source);
  }

  hasTokens(tokens: string[]): boolean {
    this.#tokenTexts ??= getTokenTexts(this.source);
    return tokens.every((token) => this.#tokenTexts?.some((text) => hasToken(text, token)));
  }

  async getCommands(): Promise<SimpleCommand[]> {
    return (await this.#parse()).commands;
  }

  async getWrites(): Promise<TouchedFile[]> {
    return (await this.#parse()).writes;
  }

  getWrittenPathText(): string | undefined {
    this.#writtenPaths ??= { text: getWrittenPathText(this.source, this.directories) };
    return this.#writtenPaths.text;
  }

  #parse(): Promise<ParsedLine> {
    this.#parsed ??= import('./parse.ts').then(({ parseLine }) => parseLine(this.source, this.directories));
    return this.#parsed;
  }

  async getMaskedLine(hideQuoted: boolean): Promise<MaskedLine> {
    if (!(hideQuoted ? /#|<<|['"]/ : /#|<</).test(this.source)) return { visible: this.source.trimEnd() };
    const masked = this.#masks.get(hideQuoted) ?? (await import('./mask.ts')).maskShellLine(this.source, hideQuoted);
    this.#masks.set(hideQuoted, masked);
    return masked;
  }
}
