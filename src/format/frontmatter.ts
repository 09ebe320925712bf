import { isUtf8 } from 'node:buffer';
import matter from 'gray-matter';
import type { Problem } from './diagnostic.ts';
import { describeUtf16 } from './encoding.ts';
import { type ParsedYaml, parseLenientYaml, type UnreadableYaml } from './lenient-yaml.ts';
import { formatBytes, limits } from './limits.ts';
import { decodeText } from './markdown.ts';

export interface Frontmatter extends Omit<ParsedYaml, 'data'> {
  /** Every key, known or not. Empty for a file with no frontmatter. */
  data: Record<string, unknown>;
}

export interface MarkdownFile {
  /** The whole file, with LF line endings. */
  text: string;
  body: string;
  /** Undefined if parsing failed; `problems` then holds the error. */
  frontmatter?: Frontmatter;
  problems: Problem[];
}

const EMPTY_FRONTMATTER = { source: '', unquoted: [], cutByComment: [], lineOf: () => 1 };

export function readMarkdown(bytes: Uint8Array): MarkdownFile {
  const text = decodeText(bytes);
  const getLineNumber = (offset: number): number => text.slice(0, offset).split('\n').length;
  const reject = (rule: string, line: number, message: string, remedy: string): MarkdownFile => ({
    text,
    body: '',
    problems: [{ rule, severity: 'error', line, message, remedy }],
  });
  if (!isUtf8(bytes) || text.includes('\0')) {
    const line = getLineNumber(text.search(/[\0\ufffd]/));
    return reject('encoding', line, `The file ${describeUtf16(text) ?? 'is not UTF-8 text'}`, 'Save it as UTF-8.');
  }

  const trimmed = text.trimStart();
  const [opening, language = ''] = /^---+([^\n]*)/.exec(trimmed) ?? [];
  if (!opening) return { text, body: text, frontmatter: { data: {}, ...EMPTY_FRONTMATTER }, problems: [] };
  const openingOffset = text.length - trimmed.length;
  const firstLine = getLineNumber(openingOffset);
  if (!/^(ya?ml|json|#.*)?$/i.test(language.trim())) {
    const message = 'Frontmatter is YAML or JSON, and is never run as code';
    return reject('frontmatter', firstLine, message, 'Leave only --- on this line, and write YAML below it.');
  }
  const closing = /(?<=\n)---+[^\S\n]*/.exec(trimmed);
  if (!closing)
    return reject('frontmatter', firstLine, 'The frontmatter is never closed', 'End it with a line of ---.');
  // gray-matter's run time is quadratic in the number of blank lines.
  const blockLength = closing.index - opening.length - 1;
  if (blockLength > limits.frontmatterBytes || getLineNumber(openingOffset + blockLength) > limits.frontmatterLines) {
    const message = `The frontmatter is over ${formatBytes(limits.frontmatterBytes)} or ${limits.frontmatterLines} lines`;
    return reject('too-large', firstLine, message, 'Move long text into the body.');
  }

  // The opening delimiter is the whole line, so gray-matter sees no language name and uses only the `yaml` engine.
  // Passing options also disables its cache, which would retain every file.
  const file = matter(trimmed, {
    delimiters: [opening, closing[0]],
    // The leading newlines make YAML line numbers equal file line numbers.
    engines: { yaml: (block) => parseLenientYaml(`${'\n'.repeat(firstLine - 1)}${replaceNoBreakSpaces(block)}\n`) },
  });
  // gray-matter does not call the engine for a block of only blank lines and comments.
  const parsed = 'isEmpty' in file && file.isEmpty ? parseLenientYaml('') : (file.data as ParsedYaml | UnreadableYaml);
  if ('remedy' in parsed) return reject('frontmatter', parsed.line, parsed.message, parsed.remedy);
  const { data, ...details } = parsed;
  if (typeof (data ?? {}) !== 'object' || Array.isArray(data)) {
    const remedy = 'Write one `key: value` per line, with a space after the colon.';
    return reject('frontmatter', firstLine + 1, 'The frontmatter is not a set of keys and values', remedy);
  }
  return { text, body: file.content, frontmatter: { data: { ...(data as object) }, ...details }, problems: [] };
}

// Text pasted from a web page has no-break spaces where YAML requires U+0020.
const replaceNoBreakSpaces = (block: string): string =>
  block.includes('\xa0') ? block.replace(/(?<=^|[:,-])[ \xa0]+/gm, (spaces) => ' '.repeat(spaces.length)) : block;
