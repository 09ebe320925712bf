// Expands words as far as the line alone determines their values.
import { type ParameterExpansionPart, type ParsedScript, parse, type Word, type WordPart } from 'unbash';
import { type Directories, replaceHostRoot, UNKNOWN } from '../paths.ts';
import { createLiteral, createUnknown, type Expansion } from './expansion.ts';
import type { Scope } from './scope.ts';

const MAX_FIELD_COUNT = 256;
const MAX_BRACE_DEPTH = 8;
/** Marks whitespace at which an unquoted variable is split. */
const SEPARATOR = '\x01';
const NONEMPTY_UNKNOWN = `${UNKNOWN}_`;
/** No expansion applies to such a word: it is not empty and has no tilde prefix, path separator or `SEPARATOR`. */
const PLAIN_WORD = /^[\w.=-]+$/;

export class WordExpander {
  readonly #directories: Directories;
  readonly #getOutput: (script: ParsedScript, scope: Scope) => Expansion | undefined;
  #remainingLength: number;
  #braceDepth = 0;

  /** Expansion may copy `maxLength` characters in total, after which values are unknown. This keeps the time linear. */
  constructor(
    directories: Directories,
    maxLength: number,
    getOutput: (script: ParsedScript, scope: Scope) => Expansion | undefined,
  ) {
    this.#directories = directories;
    this.#remainingLength = maxLength;
    this.#getOutput = getOutput;
  }

  reserveLength(length: number): boolean {
    if (length > this.#remainingLength) return false;
    this.#remainingLength -= length;
    return true;
  }

  /** Reserves the length of one copy of `expansion`, with `extraLength` more characters in each field. */
  reserveCopy({ text, fields }: Expansion, extraLength = 0): boolean {
    // The first reservation bounds the time for summing the fields.
    return (
      this.reserveLength(text.length + fields.length * (extraLength + 1)) &&
      this.reserveLength(fields.reduce((sum, { length }) => sum + length, 0))
    );
  }

  /** The value of an assignment and a here-string are not split into fields. */
  expandWord(word: Word, scope: Scope, shouldSplit = true): Expansion {
    if (!word.parts && PLAIN_WORD.test(word.value)) return createLiteral(word.value);
    const { text, fields } = word.parts ? this.expandParts(word.parts, scope, shouldSplit) : createLiteral(word.value);
    const tildePrefix = /^~[\w.+-]*(?=\/|$)/.exec(word.text)?.[0];
    const directory = tildePrefix && this.#expandTilde(tildePrefix, scope);
    return {
      text,
      fields: fields
        .flatMap((field) => (tildePrefix ? directory + field.slice(tildePrefix.length) : field).split(SEPARATOR))
        .filter((field) => field !== '' || !shouldSplit)
        .map((field) => replaceHostRoot(field, this.#directories)),
    };
  }

  expandParts(parts: readonly WordPart[], scope: Scope, shouldSplit = false): Expansion {
    let { text, fields } = createLiteral('');
    for (const part of parts) {
      const next = this.#expandPart(part, scope, shouldSplit);
      const count = fields.length * next.fields.length;
      const partLength = (fields[0]?.length ?? 0) + (next.fields[0]?.length ?? 0) + 1;
      const fits = count <= 1 || (count <= MAX_FIELD_COUNT && this.reserveLength(count * partLength));
      text += next.text;
      fields = fits
        ? fields.flatMap((prefix) => next.fields.map((suffix) => prefix + suffix))
        : [fields[0] + NONEMPTY_UNKNOWN];
    }
    return { text, fields };
  }

  #expandTilde(prefix: string, scope: Scope): string {
    const name = { '~': 'HOME', '~+': 'PWD', '~-': 'OLDPWD' }[prefix];
    if (!name) return `${this.#directories.home}/../${prefix.slice(1)}`;
    return this.#getVariable(name, prefix, scope)?.fields[0] ?? UNKNOWN;
  }

  #expandPart(part: WordPart, scope: Scope, shouldSplit: boolean): Expansion {
    if ('value' in part) return createLiteral(part.value);
    if (part.type === 'DoubleQuoted' || part.type === 'LocaleString') return this.expandParts(part.parts, scope);
    const source = getPartValue(part);
    if (part.type === 'BraceExpansion') return { text: source, fields: this.#expandBraces(part.text, scope) };
    const value =
      (part.type === 'SimpleExpansion' && this.#getVariable(part.text.slice(1), source, scope)) ||
      (part.type === 'ParameterExpansion' && this.#expandParameter(part, scope)) ||
      (part.type === 'CommandExpansion' && part.script && this.#getOutput(part.script, scope));
    if (!value || !this.reserveCopy(value)) return createUnknown(source);
    return shouldSplit ? { ...value, fields: value.fields.map((field) => field.replace(/\s+/g, SEPARATOR)) } : value;
  }

  /** A sequence such as `{1..9}` is read as `*`. */
  #expandBraces(text: string, scope: Scope): string[] {
    const alternatives = splitBraceList(text);
    if (alternatives.length < 2) return ['*'];
    if (this.#braceDepth >= MAX_BRACE_DEPTH) return [NONEMPTY_UNKNOWN];
    this.#braceDepth++;
    const fields = alternatives.flatMap((alternative) => {
      if (!/^~|[{$`'"\\]/.test(alternative)) return [alternative];
      const command = parse(`: ${alternative}`).commands[0]?.command;
      const word = command?.type === 'Command' ? command.args[0] : undefined;
      return word?.type === 'Word' ? this.expandWord(word, scope, false).fields : [UNKNOWN];
    });
    this.#braceDepth--;
    return fields;
  }

  #expandParameter(part: ParameterExpansionPart, scope: Scope): Expansion | undefined {
    const { parameter, prefix, index, operation } = part;
    if (prefix || (index && !['@', '*'].includes(index.text))) return undefined;
    const text = getPartValue(part);
    const value = this.#getVariable(parameter, text, scope);
    if (!operation) return value;
    if (operation.type !== 'Default' || operation.operator.endsWith('+')) return undefined;
    if (value && value.fields[0] !== UNKNOWN && (value.fields[0] || !operation.operator.startsWith(':'))) return value;
    if (operation.operator.endsWith('?')) return { text, fields: [NONEMPTY_UNKNOWN] };
    return this.expandWord(operation.operand, scope, false);
  }

  #getVariable(name: string, text: string, scope: Scope): Expansion | undefined {
    const { home, temp } = this.#directories;
    const defaults = { HOME: home, PWD: scope.cwd, OLDPWD: scope.previousCwd, TMPDIR: temp };
    const fallback = Object.hasOwn(defaults, name) ? defaults[name as keyof typeof defaults] : undefined;
    return scope.getVariable(name) ?? (fallback === undefined ? undefined : { text, fields: [fallback] });
  }
}

/** Splits `{a,b}` at each comma that is outside quotes and nested braces. */
function splitBraceList(text: string): string[] {
  const alternatives = [''];
  let depth = 0;
  for (const [token] of text.slice(1, -1).matchAll(/"[^"]*"|'[^']*'|\\?./gs)) {
    depth += token === '{' ? 1 : token === '}' ? -1 : 0;
    if (token === ',' && depth === 0) alternatives.push('');
    else alternatives[alternatives.length - 1] += token;
  }
  return alternatives;
}

/** Removes quotes only. The source of a substitution is dropped, or each nested `eval` would parse it again. */
export function getPartValue(part: WordPart): string {
  if ('value' in part) return part.value;
  if (part.type === 'DoubleQuoted' || part.type === 'LocaleString') return part.parts.map(getPartValue).join('');
  return part.type === 'CommandExpansion' || /[(`]/.test(part.text) ? '$_' : part.text;
}
