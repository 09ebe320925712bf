// Reads the rule file of another tool as if its frontmatter were a lesson's.
import { isUtf8 } from 'node:buffer';
import type { Problem } from '../diagnostic.ts';
import { type MarkdownFile, readMarkdown } from '../frontmatter.ts';
import { normalizeKeyCase } from '../key-path.ts';
import { limits } from '../limits.ts';
import { decodeText, splitFences } from '../markdown.ts';
import { type Conversion, UnconvertibleRuleError } from './conversion.ts';
import { detectRuleFormat, type RuleFormat } from './detect.ts';
import { type HookifyFields, type HookifyRule, parseHookifyRule } from './hookify-parse.ts';
import { convertHookifyTriggers } from './hookify-triggers.ts';
import { convertPathRule } from './path-rule.ts';

export interface RuleOptions {
  /** Defaults to the format that the file's keys imply. */
  format?: RuleFormat;
  /** The directory that globs are relative to, from the project root. */
  directory?: string;
  /** The file's path in its registry. */
  sourcePath?: string;
}

const REMEDY = 'Convert the file with `lessons import`, and write the triggers under `match`.';

/** Reads a lesson. For another tool's rule, that tool's keys are replaced with a lesson's, and losses are `problems`. */
export function readLessonMarkdown(bytes: Uint8Array, options: RuleOptions = {}): MarkdownFile {
  const file = readMarkdown(bytes);
  const { head = '', opening } = splitFences(file.text);
  // Only its location makes a file without globs a rule for every conversation.
  const isInClaudeRules = options.sourcePath?.startsWith('.claude/rules/') === true;
  const format = options.format ?? detectRuleFormat(head, isInClaudeRules ? 'claude' : undefined);
  if (!format || head.length > limits.frontmatterBytes || !isUtf8(bytes)) return file;
  const line = file.text.slice(0, opening?.offset ?? 0).split('\n').length;
  if (format === 'hookify') {
    const rule = parseHookifyRule(head);
    const lesson = readMarkdown(Buffer.from(decodeText(bytes).replace(head, () => rule.otherYaml)));
    return convertHookifyFile({ ...lesson, text: file.text }, rule, line);
  }
  if (!file.frontmatter) return file;
  const data = normalizeKeyCase(file.frontmatter.data, ['paths', 'applyTo', 'excludeAgent']);
  const { paths, applyTo, excludeAgent, ...keys } = data;
  const lacksGlobs =
    !options.format &&
    format === 'claude' &&
    [paths ?? ''].flat().every((glob) => typeof glob === 'string' && !glob.trim());
  if (lacksGlobs && !isInClaudeRules) return file;
  return applyConversion(file, keys, line, () => {
    const { match, losses } = convertPathRule(format, format === 'claude' ? paths : applyTo, options.directory);
    if (excludeAgent) losses.push('`excludeAgent` is ignored, so every agent receives it');
    if (lacksGlobs) losses.push("Only its directory makes it `always`, so a vendored copy needs `paths: '**'` to fire");
    return { match, losses };
  });
}

/** Returns `otherKeys` plus the lesson keys, other than `match`, that correspond to a hookify rule's fields. */
export function getHookifyLessonKeys({ name, enabled = '', action = '' }: HookifyFields, otherKeys?: object): object {
  return {
    ...(name && { title: name }),
    ...otherKeys,
    ...(/^(?:block|ask|pause)$/i.test(action) && { action: action.toLowerCase() }),
    ...(/^(?:false|no|off)$/i.test(enabled) && { status: 'archived', archivedReason: 'It was disabled in hookify' }),
  };
}

function convertHookifyFile(file: MarkdownFile, rule: HookifyRule, line: number): MarkdownFile {
  const action = rule.fields.action?.toLowerCase() || 'warn';
  const keys = getHookifyLessonKeys(rule.fields, file.frontmatter?.data);
  const isGuard = 'action' in keys;
  return applyConversion(file, keys, line, () => {
    const { match, losses } = convertHookifyTriggers(rule);
    if (!isGuard && !['warn', 'advise'].includes(action))
      losses.push(`As in hookify, \`action: ${action}\` only advises`);
    if (isGuard && !match.calls) losses.push('As in hookify, a rule on a prompt only advises');
    return { match, losses };
  });
}

function applyConversion(file: MarkdownFile, keys: object, line: number, convert: () => Conversion): MarkdownFile {
  if (!file.frontmatter) return file;
  const problem = { line, remedy: REMEDY };
  let data: Record<string, unknown> = { ...keys };
  let problems: Problem[];
  try {
    const { match, losses } = convert();
    data = { ...data, match };
    problems = losses.map((message) => ({ ...problem, rule: 'conversion-loss', severity: 'warning', message }));
  } catch (error) {
    if (!(error instanceof UnconvertibleRuleError)) throw error;
    const message = `${error.message}, so the rule does not fire`;
    problems = [{ ...problem, rule: 'invalid-condition', severity: 'error', message }];
  }
  // These tools write globs without quotes, which is no cause for a `loose-yaml` warning.
  const unquoted = file.frontmatter.unquoted.filter(({ key }) => !['', 'paths', 'applyTo'].includes(key));
  return { ...file, frontmatter: { ...file.frontmatter, data, unquoted }, problems };
}
