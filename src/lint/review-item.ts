// The rules that only `validate` runs. Their diagnostics are for reviewers, and never stop a sync.
import type { Diagnostic, Problem } from '../format/diagnostic.ts';
import { decodeText } from '../format/markdown.ts';
import { checkBroadTriggers } from './review/broad-trigger.ts';
import { checkLinks } from './review/broken-link.ts';
import { checkHiddenCharacters, escapeHiddenCharacters } from './review/hidden-character.ts';
import { checkAlwaysLength } from './review/long-always.ts';
import { checkLessonLength } from './review/long-lesson.ts';
import { checkDependencies } from './review/missing-dependency.ts';
import { checkPlaceholders } from './review/placeholder.ts';
import { type ItemRule, isText, type ReviewSubject, type TextRule } from './review/review-rule.ts';
import { checkSecrets } from './review/secret.ts';
import { checkRegexCost } from './review/slow-regex.ts';
import { checkErrorQuotation } from './review/unquoted-error.ts';

const ITEM_RULES: ItemRule[] = [
  checkRegexCost,
  checkBroadTriggers,
  checkLessonLength,
  checkErrorQuotation,
  checkAlwaysLength,
  checkDependencies,
];
const TEXT_RULES: TextRule[] = [checkSecrets, checkHiddenCharacters, checkLinks, checkPlaceholders];
const MAX_PROBLEMS_PER_RULE = 50;

/** `contents` are the bytes of the item's files, in their order. */
export async function reviewItem(subject: ReviewSubject, contents: readonly Uint8Array[]): Promise<Diagnostic[]> {
  const diagnostics: Diagnostic[] = [];
  for (const [index, { from, path }] of subject.found.files.entries()) {
    const bytes = contents[index];
    if (!bytes) continue;
    const [text, rules] = isText(bytes) ? [decodeText(bytes), TEXT_RULES] : [extractAscii(bytes), [checkSecrets]];
    const findings = [
      ...rules.map((rule) => rule({ path, text }, subject)),
      ...(from === subject.found.main ? ITEM_RULES.map((rule) => rule(subject)) : []),
    ];
    const problems = (await Promise.all(findings.map(limitProblems))).flat();
    const lines = problems.length > 0 ? text.split('\n') : [];
    for (const problem of problems) {
      const line = problem.rule.startsWith('long-') ? '' : (lines[problem.line - 1] ?? '');
      diagnostics.push({ file: from, ...problem, text: escapeHiddenCharacters(line.slice(0, 200)).trim() });
    }
  }
  return diagnostics;
}

/** Extracts the ASCII text of a UTF-16, 8-bit or binary file, for the credential scan. */
function extractAscii(bytes: Uint8Array): string {
  const text = Buffer.from(bytes).toString('latin1');
  return /^(\xff\xfe|\xfe\xff)/.test(text) ? text.replaceAll('\0', '') : text.replace(/[^\n -~]+/g, ' ');
}

/** Each severity has its own limit, so that warnings cannot displace an error. */
async function limitProblems(found: ReturnType<TextRule>): Promise<Problem[]> {
  const remaining = { error: MAX_PROBLEMS_PER_RULE, warning: MAX_PROBLEMS_PER_RULE };
  const problems: Problem[] = [];
  for await (const problem of found) if (remaining[problem.severity]-- > 0) problems.push(problem);
  return problems;
}
