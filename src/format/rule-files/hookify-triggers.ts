// Converts the conditions of a hookify rule, all of which must hold, to triggers.
import type { CallRule } from '../item.ts';
import { compileRegex, escapeRegex } from '../regex.ts';
import { type Conversion, UnconvertibleRuleError } from './conversion.ts';
import type { HookifyFields, HookifyRule } from './hookify-parse.ts';
import { translatePythonRegex } from './python-regex.ts';

type Input = 'command' | 'path' | 'content' | 'prompt';

interface Condition {
  input: Input;
  source: string;
  flags: string;
  isNegated: boolean;
}

const MAX_CONDITIONS = 50;

const FIELD_INPUTS = new Map<string, Input>([
  ['command', 'command'],
  ['file_path', 'path'],
  ['content', 'content'],
  ['new_text', 'content'],
  ['new_string', 'content'],
  ['user_prompt', 'prompt'],
]);
const INPUT_EVENTS = { command: 'bash', path: 'file', content: 'file', prompt: 'prompt' };
/** The field that a top-level `pattern` applies to. */
const EVENT_FIELDS = new Map(
  Object.entries({ bash: 'command', file: 'content', prompt: 'user_prompt', all: 'content' }),
);
const TOOL_NAMES = new Map(Object.entries({ Bash: 'shell', Edit: 'edit', MultiEdit: 'edit', Write: 'write' }));
/** A path condition is evaluated on the project-relative path with a slash in front, which an anchor may skip. */
const PATH_START = '^/?';
/** `unless` sees the path with and without that slash, and the written text. This selects the first. */
const PATH_SUBJECT = '^(?=/[^/*\\n][^\\n]*$)';

export function convertHookifyTriggers({ fields, conditions: rawConditions }: HookifyRule): Conversion {
  const event = fields.event?.toLowerCase() || 'all';
  if (event === 'stop')
    throw new UnconvertibleRuleError('`event: stop` reads the transcript, which no trigger does (see `finish` rules)');
  if (!EVENT_FIELDS.has(event)) throw new UnconvertibleRuleError(`\`event: ${event}\` is not a hookify event`);
  if (fields.conditions) throw new UnconvertibleRuleError('`conditions` is not a list with one entry per line');
  if (rawConditions.length > MAX_CONDITIONS)
    throw new UnconvertibleRuleError(`It has over ${MAX_CONDITIONS} conditions`);
  const entries =
    rawConditions.length > 0 ? rawConditions : [{ field: EVENT_FIELDS.get(event), pattern: fields.pattern }];
  const conditions = entries.map(convertCondition);
  const events = new Set([...conditions.map(({ input }) => INPUT_EVENTS[input]), ...(event === 'all' ? [] : [event])]);
  if (events.size > 1) throw new UnconvertibleRuleError('No event has all the fields of its conditions');

  const losses: string[] = [];
  if (event === 'all' && rawConditions.length === 0)
    losses.push('As in hookify, a `pattern` for all events applies only to the text being written');
  if (entries.some(({ pattern = '' }) => /(?<!\\)\\\\[sbwd.(]/.test(pattern)))
    losses.push('As in hookify, a doubled backslash in a pattern matches a backslash, even in double quotes');
  const tools = (events.has('bash') ? ['shell'] : events.has('file') ? ['edit', 'write'] : []).filter((tool) =>
    isSelectedTool(tool, fields.tool_matcher),
  );
  if (fields.tool_matcher && fields.tool_matcher !== '*' && tools.length === 0)
    throw new UnconvertibleRuleError(`\`tool_matcher: ${fields.tool_matcher}\` names no tool that has its fields`);

  if (events.has('prompt')) {
    losses.push("Its prompt pattern ignores case, and also sees the agent's text, commands and failed output");
    return { match: { patterns: [combineConditions(conditions, losses)] }, losses };
  }
  const calls = events.has('bash')
    ? [createCommandRule(conditions, losses)]
    : createFileRules(conditions, tools, losses);
  return { match: { calls }, losses };
}

const isSelectedTool = (tool: string, matcher: string | undefined): boolean =>
  !matcher || matcher === '*' || matcher.split('|').some((name) => TOOL_NAMES.get(name.trim()) === tool);

function convertCondition({ field = '', operator = 'regex_match', pattern }: HookifyFields): Condition {
  const input = FIELD_INPUTS.get(field.toLowerCase());
  if (!input) throw new UnconvertibleRuleError(`No trigger reads the field \`${field}\``);
  if (!pattern || /\n|^[|>][+-]?$/.test(pattern))
    throw new UnconvertibleRuleError('A `pattern` is missing or is not on one line');
  if (/^[“„‘].*[”“’]$/.test(pattern)) throw new UnconvertibleRuleError('A `pattern` is in typographic quotes');
  const start = input === 'path' ? PATH_START : '^';
  const literal = escapeRegex(pattern);
  const literalSources = new Map([
    ['contains', literal],
    ['not_contains', literal],
    ['equals', `${start}${literal}$`],
    ['starts_with', start + literal],
    ['ends_with', `${literal}$`],
  ]);
  const name = operator.toLowerCase();
  const isNegated = name.startsWith('not_');
  const literalSource = literalSources.get(name);
  if (literalSource) return { input, source: literalSource, flags: '', isNegated };
  if (!/^(?:not_)?regex_match$/.test(name))
    throw new UnconvertibleRuleError(`\`${operator}\` is not a hookify operator`);
  const { source, flags } = translatePythonRegex(pattern, { start, end: input === 'content' ? '(?=\\n?$)' : '$' });
  const condition = { input, source, flags: `i${flags.replace(/i/g, '')}`, isNegated };
  try {
    compileRegex(formatRegex(condition));
  } catch {
    throw new UnconvertibleRuleError(`The pattern ${pattern} is not a valid JavaScript regular expression`);
  }
  return condition;
}

/** Without flags, a `source` such as `/a/i` would be read as a regex literal. */
const formatRegex = ({ source, flags }: Pick<Condition, 'source' | 'flags'>): string =>
  flags ? `/${source}/${flags}` : source.replace(/^\//, '\\/');

const formatLookahead = ({ source, isNegated }: Pick<Condition, 'source' | 'isNegated'>): string =>
  `(?${isNegated ? '!' : '='}[^]*?(?:${source}))`;

/** Returns an `unless` entry that matches a subject on which `condition` does not hold. */
const createException = ({ source, flags, isNegated }: Condition, start: string): string =>
  formatRegex({ source: start + formatLookahead({ source, isNegated: !isNegated }), flags: flags.replace('m', '') });

/** Returns one regex that matches a text on which all `conditions` hold. */
function combineConditions(conditions: Condition[], losses: string[]): string {
  const [first, ...others] = conditions as [Condition, ...Condition[]];
  if (others.length === 0 && !first.isNegated) return formatRegex(first);
  if (others.some(({ source }) => /\\[1-9]/.test(source)))
    throw new UnconvertibleRuleError('A numbered backreference cannot be combined with another condition');
  const flags = [...new Set(conditions.flatMap((condition) => [...condition.flags]))].join('');
  if (conditions.some((condition) => condition.flags.length < flags.length))
    losses.push(
      `Its conditions on one text became one pattern with the flags \`${flags}\`, so all of them ignore case`,
    );
  return formatRegex({ source: `(?<![^])${conditions.map(formatLookahead).join('')}`, flags });
}

function createCommandRule(conditions: Condition[], losses: string[]): CallRule {
  losses.push('Its command patterns skip comments and here-document bodies');
  const main = conditions.find(({ isNegated }) => !isNegated);
  const unless = conditions
    .filter((condition) => condition !== main)
    .map((condition) =>
      condition.isNegated ? formatRegex(condition) : combineConditions([{ ...condition, isNegated: true }], losses),
    );
  return { regex: main ? formatRegex(main) : '^', ...(unless.length > 0 && { unless }) };
}

function createFileRules(conditions: Condition[], tools: string[], losses: string[]): CallRule[] {
  const contentConditions = conditions.filter(({ input }) => input === 'content');
  const unless = conditions.filter(({ input }) => input === 'path').map((path) => createException(path, PATH_SUBJECT));
  const content = contentConditions.length > 0 && { content: combineConditions(contentConditions, losses) };
  if (unless.length === 0) return tools.length > 1 ? [{ ...content }] : [{ tool: tools[0], ...content }];
  losses.push('Its `file_path` conditions see the path from the project root, and also files that a shell line writes');
  if (content)
    losses.push('It may not fire if the whole text being written is one line that starts like an absolute path');
  return tools.map((tool) => ({ tool, path: '**', ...content, unless }));
}
