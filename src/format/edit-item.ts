// Edits an item's file and preserves every other byte: comments, quotes, key order, line endings and a byte-order mark.
import { isDeepStrictEqual } from 'node:util';
import { parseDocument } from 'yaml';
import { editYaml } from './edit-yaml.ts';
import { LessonsError } from './errors.ts';
import { type Frontmatter, readMarkdown } from './frontmatter.ts';
import { resolveKeyPath } from './key-path.ts';
import type { KeyPath } from './lenient-yaml.ts';
import { splitFences } from './markdown.ts';

/** A value of undefined removes the key. */
export type KeyEdit = [path: KeyPath, value: unknown];

const detectLineEnding = (text: string): string => /\r?\n/.exec(text)?.[0] ?? '\n';

export function editKeys(text: string, edits: readonly KeyEdit[]): string {
  return edits.reduce(editKey, text);
}

export function editBody(text: string, change: (body: string) => string): string {
  const body = splitFences(text).body.replace(/^\ufeff/, '');
  const prefix = text.slice(0, text.length - body.length);
  const lineEnding = detectLineEnding(text);
  const newBody = change(body);
  const isLfBody = body.includes('\n') && !body.includes('\r');
  return (
    prefix + (prefix.endsWith('-') ? lineEnding : '') + (isLfBody ? newBody : newBody.replace(/\r?\n/g, lineEnding))
  );
}

function editKey(text: string, [canonicalPath, value]: KeyEdit): string {
  const before = parseFrontmatter(text);
  const path = resolveKeyPath(before?.data, canonicalPath);
  const expected = setValue(before?.data, path, value);
  if (before && isDeepStrictEqual(expected, before.data)) return text;
  const edited = before && spliceFrontmatter(text, before, [path, value]);
  if (edited !== undefined && isDeepStrictEqual(parseFrontmatter(edited)?.data, expected)) return edited;
  const hint = 'Edit it manually: `lessons edit ID` with no option opens your editor.';
  throw new LessonsError('cannot-edit', `\`${path.join('.')}\` cannot be changed without reformatting the file`, {
    hint,
  });
}

const parseFrontmatter = (text: string): Frontmatter | undefined => readMarkdown(Buffer.from(text)).frontmatter;

function setValue(data: unknown, [key, ...rest]: KeyPath, value: unknown): unknown {
  if (key === undefined) return value === undefined ? undefined : JSON.parse(JSON.stringify(value));
  const changed = setValue((data as Record<string, unknown> | undefined)?.[key], rest, value);
  if (Array.isArray(data)) return data.with(Number(key), changed);
  const { [key]: _, ...others } = (data ?? {}) as Record<string, unknown>;
  return changed === undefined ? others : { ...others, [key]: changed };
}

function spliceFrontmatter(text: string, { unquoted }: Frontmatter, [path, value]: KeyEdit): string {
  const lineEnding = detectLineEnding(text);
  const { opening, head, body } = splitFences(text);
  if (!opening || head === undefined) {
    const keys = editYaml('', null, path, value, lineEnding);
    return text.replace(/^\ufeff?/, (mark) => `${mark}---${lineEnding}${keys}---${lineEnding}`);
  }
  const start = text.indexOf('\n', opening.offset) + 1;
  const end = text.indexOf('\n---', start - 1) + 1;
  const { contents } = parseDocument(maskUnquotedValues(text.slice(0, end), unquoted).slice(start));
  const keys = editYaml(text.slice(start, end), contents, path, value, lineEnding);
  return keys === '' ? text.slice(0, opening.offset) + body : text.slice(0, start) + keys + text.slice(end);
}

/** Replaces each value that strict YAML rejects with the same number of letters, which preserves all offsets. */
function maskUnquotedValues(text: string, unquoted: Frontmatter['unquoted']): string {
  const lines = text.split('\n');
  for (const { line, key, value } of unquoted) {
    const first = lines[line - 1] ?? '';
    let column = key ? first.indexOf(`${key}:`) + key.length + 1 : first.indexOf('-') + 1;
    for (let index = line - 1, remaining = value.length; remaining > 0 && index < lines.length; index++, column = 0) {
      const [prefix, rest] = [lines[index]?.slice(0, column), lines[index]?.slice(column) ?? ''];
      lines[index] = prefix + rest.replace(/\S/g, 'x');
      remaining -= rest.trim().length + 1;
    }
  }
  return lines.join('\n');
}
