import { readMarkdown } from '../format/frontmatter.ts';
import { SKILL_FILE } from '../format/layout.ts';
import { createLineCounter } from '../format/line-counter.ts';
import { decodeText } from '../format/markdown.ts';
import { isText } from '../lint/review/review-rule.ts';
import { findSensitiveValues, replaceMatches, type SecretMatch } from '../redact/redact.ts';
import { assertNoCredential, isTriggerKey, isUsedByTrigger } from '../redact/triggers.ts';
import { getMainContent } from './files.ts';
import type { ItemFiles, SentProposal } from './records.ts';

/** The location of a replaced value, or of a `doubtful` one that was kept. It never contains the value. */
export interface Redaction {
  /** Relative to a skill's directory; empty for a lesson. */
  path: string;
  line: number;
  kind: SecretMatch['kind'];
}

/** Returns the files to send: redacted, and with the registry's line endings. */
export async function redactFiles(
  local: ItemFiles,
  original: ItemFiles,
): Promise<{ files: ItemFiles; redactions: Redaction[] }> {
  const files: ItemFiles = new Map();
  const redactions: Redaction[] = [];
  for (const [path, file] of local) {
    const published = original.get(path)?.bytes;
    if (published?.equals(file.bytes) || !isText(file.bytes)) {
      files.set(path, file);
      continue;
    }
    const triggerLines = path === '' || path === SKILL_FILE ? findTriggerLines(file.bytes) : new Set<number>();
    const { text, found } = await redactNewLines(
      decodeText(file.bytes),
      published ? decodeText(published) : '',
      triggerLines,
    );
    const usesCrlf = published ? published.includes('\r\n') : /\.(bat|cmd)$/i.test(path);
    // PowerShell reads a script by its byte-order mark; in markdown, one hides the frontmatter from some hosts.
    const bomSource = published ?? (/^$|\.md$/.test(path) ? undefined : file.bytes);
    const bom = bomSource?.toString('utf8', 0, 3) === '\ufeff' ? '\ufeff' : '';
    files.set(path, { ...file, bytes: Buffer.from(bom + (usesCrlf ? text.replaceAll('\n', '\r\n') : text)) });
    redactions.push(...found.map((redaction) => ({ path, ...redaction })));
  }
  return { files, redactions };
}

/** True if the proposal's triggers differ from the author's. Version 0.1.0 redacted triggers like any other text. */
export function hasRedactedTriggers({ local, shared }: SentProposal): boolean {
  const [authored, proposed] = [local, shared].map((files) => {
    const file = getMainContent(files);
    return file && readMarkdown(file.bytes).frontmatter?.data.match;
  });
  return JSON.stringify(authored) !== JSON.stringify(proposed);
}

/** Returns the one-based numbers of the frontmatter lines that contain triggers or their examples. */
function findTriggerLines(bytes: Uint8Array): Set<number> {
  const { text, body, frontmatter } = readMarkdown(bytes);
  if (!frontmatter) return new Set();
  const keys = Object.keys(frontmatter.data).map((key) => ({ key, line: frontmatter.lineOf([key]) }));
  const closingLine = createLineCounter(text)(text.length - body.length - 1);
  return new Set(
    keys
      .filter(({ key }) => isTriggerKey(key))
      .flatMap(({ line }) => {
        const endLine = Math.min(closingLine, ...keys.map((other) => other.line).filter((other) => other > line));
        return Array.from({ length: endLine - line }, (_, offset) => line + offset);
      }),
  );
}

/** Redacts `text`, except for `triggerLines` and for lines that `publishedText` already contains. */
async function redactNewLines(
  text: string,
  publishedText: string,
  triggerLines: ReadonlySet<number>,
): Promise<{ text: string; found: Omit<Redaction, 'path'>[] }> {
  const [allMatches = []] = await findSensitiveValues([text]);
  const lines = text.split('\n');
  const publishedLines = new Set(publishedText.split('\n'));
  const isNewLine = lines.map((line) => !publishedLines.has(line));
  const triggerTexts = lines.filter((_, index) => triggerLines.has(index + 1));
  const getLine = createLineCounter(text);
  const matches = allMatches
    .map((match) => ({ ...match, line: getLine(match.start), lastLine: getLine(match.end - 1) }))
    .filter(({ line, lastLine }) => isNewLine.slice(line - 1, lastLine).includes(true))
    .filter((match) => !isUsedByTrigger(text, match, triggerTexts));

  const inTrigger = matches.find(({ line, kind }) => kind === 'credential' && triggerLines.has(line));
  if (inTrigger) {
    const lineStart = text.lastIndexOf('\n', inTrigger.start) + 1;
    const lineMatches = matches
      .filter(({ line }) => line === inTrigger.line)
      .map((match) => ({ ...match, start: match.start - lineStart, end: match.end - lineStart }));
    assertNoCredential(lines[inTrigger.line - 1] ?? '', lineMatches, `line ${inTrigger.line}`);
  }
  return { text: replaceMatches(text, matches), found: matches.map(({ line, kind }) => ({ line, kind })) };
}
