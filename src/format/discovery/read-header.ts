import { computeSha256 } from '../digest.ts';
import { limits } from '../limits.ts';
import { decodeText } from '../markdown.ts';
import { detectRuleFormat } from '../rule-files/detect.ts';
import type { FileHeader } from './types.ts';

const PLAIN_NAME = /^name: +([a-z][\w-]*) *\n(?=\S|$)/m;

/** Returns an offset after the line that closes the frontmatter, so that the body is not decoded. */
function findHeadEnd(bytes: Uint8Array): number {
  const head = Buffer.from(bytes.buffer, bytes.byteOffset, Math.min(bytes.length, limits.frontmatterBytes + 1024));
  const closingOffset = head.indexOf('\n---', head.indexOf('---') + 1);
  return closingOffset < 0 ? head.length : closingOffset + '\n---'.length;
}

/** Parses YAML only if the frontmatter is not trivial, since this runs on every `SKILL.md` of a source. */
export async function readHeader(bytes: Uint8Array, isSkill: boolean): Promise<FileHeader> {
  const header: FileHeader = { hash: computeSha256(bytes).slice(0, 12) };
  const text = decodeText(bytes.subarray(0, findHeadEnd(bytes))).trimStart();
  const block = text.startsWith('---') ? text.slice(0, text.indexOf('\n---') + 1) : '';
  if (!isSkill) {
    if (/^["']?(?:globs|alwaysApply)["']? *:/m.test(block)) return { ...header, isCursorRule: true };
    return detectRuleFormat(block) ? { ...header, isHostRule: true } : header;
  }

  // `slice` would otherwise retain the whole text.
  const plainName = structuredClone(PLAIN_NAME.exec(block)?.[1]);
  if (plainName) header.name = plainName;
  if (!block || (plainName && !/internal["']? *:/.test(block))) return header;
  const { readMarkdown } = await import('../frontmatter.ts');
  const { name, metadata } = readMarkdown(bytes).frontmatter?.data ?? {};
  if (typeof name === 'string' && name.trim()) header.name = structuredClone(name.trim());
  const internal = (metadata as { internal?: unknown } | null | undefined)?.internal;
  if (typeof internal !== 'object' && /^true$/i.test(String(internal))) header.isInternal = true;
  return header;
}
