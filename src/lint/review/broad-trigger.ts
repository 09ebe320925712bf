import type { Problem } from '../../format/diagnostic.ts';
import type { CallRule } from '../../format/item.ts';
import { isCursorItem } from '../../format/layout.ts';
import type { KeyPath } from '../../format/lenient-yaml.ts';
import { COMMON_PROGRAMS } from '../../match/conditions/command.ts';
import { listConditions } from '../../match/conditions/index.ts';
import { isCommonTool } from '../../match/conditions/tool.ts';
import type { Subject } from '../rule.ts';
import { compileTriggerRegexes, isSafeWithoutTimeout } from './slow-regex.ts';

const WORDS = [
  ...COMMON_PROGRAMS,
  ...`add and build change check code command create data error fail file fix for function help how import line make
    new not please print read return run shell should test that the this update use what with write you`.split(/\s+/),
];

const COMMANDS = ['ls -la', 'git status', 'git diff', 'cat README.md', 'npm test', 'cd src', 'python app.py', 'make'];
const PROMPTS = ['fix the test', 'add a button', 'what is this?', 'Go on', 'run it again', 'update the docs'];
const FAILURES = ['Error: failed', 'error: no input', 'TypeError: x', 'exit code 1', '1 test failed', 'not found'];

/** Reports triggers that match routine prompts, commands or errors. */
export function* checkBroadTriggers(subject: Subject): Iterable<Problem> {
  if (subject.item.status !== 'active') return;
  for (const [path, message] of findBroadTriggers(subject)) {
    yield {
      rule: 'broad-trigger',
      severity: 'warning',
      line: subject.frontmatter.lineOf(['match', ...path]),
      message,
      remedy: 'Name the mistake itself, and measure the trigger with `lessons test --against`.',
    };
  }
}

function* findBroadTriggers({ found, item: { match } }: Subject): Iterable<[KeyPath, string]> {
  // A Cursor rule's keywords are derived from its globs, not chosen by its author.
  for (const [index, keyword] of (isCursorItem(found) ? [] : (match.keywords ?? [])).entries()) {
    const start = keyword.toLowerCase().replace(/^[\s*]+|[\s*]+$/g, '');
    if (WORDS.some((word) => word.startsWith(start)))
      yield [['keywords', index], `The keyword "${keyword}" is in everyday prompts and commands`];
  }
  for (const [index, tool] of (match.tools ?? []).entries()) {
    if (isCommonTool(tool)) yield [['tools', index], `This fires on every use of the tool "${tool}"`];
  }
  for (const [index, rule] of (match.calls ?? []).entries()) {
    if (isBroadCall(rule)) yield [['calls', index], 'The rule fires on every use of an everyday tool or program'];
  }
  for (const [path, regex] of compileTriggerRegexes(match)) {
    const rule = path[0] === 'calls' ? match.calls?.[path[1] as number] : undefined;
    if ((rule && isNarrowedWithoutRegex(rule)) || !isSafeWithoutTimeout(regex)) continue;
    const samples = path[0] === 'errors' ? FAILURES : path[0] === 'calls' ? COMMANDS : [...COMMANDS, ...PROMPTS];
    const hits = samples.filter((text) => regex.test(text));
    if (hits.length >= 2) yield [path, `The pattern matches everyday text, such as "${hits[0]}" and "${hits[1]}"`];
  }
}

function isBroadCall(rule: CallRule): boolean {
  const conditions = listConditions(rule);
  return !rule.unless && conditions.length > 0 && conditions.every(({ isBroad }) => isBroad());
}

const isNarrowedWithoutRegex = (rule: CallRule): boolean =>
  Boolean(rule.unless) || listConditions(rule).some(({ regexes, isBroad }) => regexes.length === 0 && !isBroad());
