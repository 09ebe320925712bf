// Edits JSON with comments so that a removal undoes an insertion byte for byte. jsonc-parser's own `modify`
// reformats the adjacent line when it inserts, and drops adjacent comments when it removes.
import { isDeepStrictEqual } from 'node:util';
import type { JSONPath, Node, ParseError } from 'jsonc-parser';
import { createScanner, findNodeAtLocation, parse, parseTree, printParseErrorCode } from 'jsonc-parser';

/** Returns the value at `path`. Throws if `text` is neither blank nor a JSON object. */
export function getJsonValue<T>(text: string, path: JSONPath): T | undefined {
  const errors: ParseError[] = [];
  const value = parse(text.trim() ? text : '{}', errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error)
    throw new Error(`${printParseErrorCode(error.error)} on line ${text.slice(0, error.offset).split('\n').length}`);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw new Error('it is not a JSON object');
  return path.reduce((parent, key) => parent?.[key], value);
}

function findNode(text: string, path: JSONPath): Node | undefined {
  const root = parseTree(text, [], { allowTrailingComma: true });
  return root && findNodeAtLocation(root, path);
}

const getEnd = (node: Node): number => node.offset + node.length;
const spliceText = (text: string, start: number, end: number, inserted = ''): string =>
  text.slice(0, start) + inserted + text.slice(end);
const getIndent = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';
const detectIndentUnit = (text: string): string => /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
const detectNewline = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');

function formatValue(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, detectIndentUnit(text)).replaceAll('\n', detectNewline(text) + indent);
}

function findComma(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(getEnd(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

/** Sets the value at `path`, creating missing parents. The index -1 appends to an array. */
export function setJsonValue(original: string, path: JSONPath, value: unknown): string {
  // `original` may be blank or contain only comments.
  const text = findNode(original, []) ? original : `${original.trim() && original.replace(/\n?$/, '\n')}{}\n`;
  if (isDeepStrictEqual(getJsonValue(text, path), value)) return text;
  const node = findNode(text, path);
  if (node) return spliceText(text, node.offset, getEnd(node), formatValue(text, value, getIndent(text, node.offset)));
  const [key = '', parentPath] = [path.at(-1), path.slice(0, -1)];
  const parent = findNode(text, parentPath);
  const isIndex = typeof key === 'number';
  if (!parent) return setJsonValue(text, parentPath, isIndex ? [value] : { [key]: value });
  if (parent.type !== (isIndex ? 'array' : 'object'))
    throw new Error(`"${parentPath.join('.')}" is not ${isIndex ? 'a list' : 'an object'}`);
  return appendEntry(text, parent, isIndex ? '' : `${JSON.stringify(key)}: `, value);
}

function appendEntry(text: string, parent: Node, label: string, value: unknown): string {
  const last = parent.children?.at(-1);
  const close = getEnd(parent) - 1;
  const offset = text.slice(0, close).trimEnd().length;
  const parentIndent = getIndent(text, parent.offset);
  const isInline = !text.slice(offset, close).includes('\n');
  const indent = last && !isInline ? getIndent(text, last.offset) : parentIndent + detectIndentUnit(text);
  const hasComma = last !== undefined && findComma(text, last) !== undefined;
  const entry =
    last && isInline
      ? ` ${label}${JSON.stringify(value)}`
      : detectNewline(text) + indent + label + formatValue(text, value, indent);
  const suffix = (hasComma ? ',' : '') + (isInline && !last ? detectNewline(text) + parentIndent : '');
  const edited = spliceText(text, offset, offset, entry + suffix);
  return last && !hasComma ? spliceText(edited, getEnd(last), getEnd(last), ',') : edited;
}

/** Removes the value at `path`. Unless `keepsParents`, also removes each parent left without entries or comments. */
export function removeJsonValue(text: string, path: JSONPath, { keepsParents = false } = {}): string {
  const value = findNode(text, path);
  const entry = value?.parent?.type === 'property' ? value.parent : value;
  const parent = entry?.parent;
  if (!entry || !parent?.children) return text;
  const comma = findComma(text, entry);
  const previous = parent.children[parent.children.indexOf(entry) - 1];
  const earlierComma = comma === undefined && previous ? findComma(text, previous) : undefined;
  let edited = comma === undefined ? text : spliceText(text, comma, comma + 1);
  const before = text.slice(0, entry.offset).trimEnd();
  // What follows on the entry's line must not end up inside a comment on the line before.
  const keepsBreak =
    before.slice(before.lastIndexOf('\n') + 1).includes('//') && !/^[ \t]*\r?\n/.test(edited.slice(getEnd(entry)));
  const start = keepsBreak && text.slice(before.length, entry.offset).includes('\n') ? entry.offset : before.length;
  edited = spliceText(edited, start, getEnd(entry));
  if (earlierComma !== undefined) edited = spliceText(edited, earlierComma, earlierComma + 1);
  const close = getEnd(parent) - 1 - (text.length - edited.length);
  if (edited.slice(parent.offset + 1, close).trim()) return edited;
  if (keepsParents || path.length === 1) return spliceText(edited, parent.offset + 1, close);
  return removeJsonValue(edited, path.slice(0, -1));
}
