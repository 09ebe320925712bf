// Infers the kind of an unparsed trigger. A prefix such as `path:` sets the kind explicitly.
import { unwrapValue } from '../../format/typography.ts';
import { normalizeToolName } from '../../match/tools.ts';
import { stripComments } from './command-regex.ts';
import { isInstalledProgram, isKnownProgram } from './commands.ts';

export type TriggerKind = 'command' | 'argument' | 'path' | 'tool' | 'error' | 'keyword' | 'regex' | 'always';

const COMMON_TOOLS = ['shell', 'read', 'edit', 'write', 'browser', 'subagent'];
const HOST_TOOL = /^(?:mcp_\w[\w-]*|Glob|Grep|Skill|TodoWrite|(?:Enter|Exit)PlanMode|AskUserQuestion)$/;
const FILE = /[*/]|^\.\w|\.[a-z]\w*$|^(?:[A-Z][a-z]+file|README|LICENSE|CODEOWNERS)$/;
const ERROR =
  /^(?:fatal|panic):|^[\w.]*(?:Error|Exception)\b|^E[A-Z]{4,}\b|\bERR[!_]|command not found|[Pp]ermission denied|[Nn]o such file/;
const PROSE =
  /(?:^| )(?:a|an|the|to|of|in|on|for|with|when|while|after|before|my|is|are|or|and|any|sure|without)(?: |$)|^[a-z]{2,}ing |^[^\x21-\x7e]|^[A-Z][a-z]/;
export const SQL_STATEMENT =
  /^(?:(?:drop|create|alter|truncate) (?:table|database|schema|index|view|column|user|role)|delete from|insert into|update \S+ set|select .+ from|(?:grant|revoke) all)\b/i;
/** A flag or an upper-case word is not the name of a program. */
const NOT_A_PROGRAM = /^(?:--?\w|[A-Z]{2,}(?:\s|$))/;

/** `rawTrigger` may contain several triggers, as in `*.ts, *.tsx`. */
export function parseTrigger(rawTrigger: string, { tool = '', needsCall = false } = {}): [TriggerKind, string][] {
  const unquoted = unwrapValue(rawTrigger.replaceAll('\xa0', ' ')).replace(/^(`+|"|')((?:(?!\1).)+)\1$/s, '$2');
  if (/^\$ +\S/.test(unquoted)) return [['command', unquoted]];
  const text = unquoted.trim();
  const [, prefix, rest = ''] = /^(command|path|tool|error|keyword|regex):\s*(\S[\s\S]*)/i.exec(text) ?? [];
  const kind = prefix?.toLowerCase() as TriggerKind | undefined;
  if (kind) return [[kind, kind === 'regex' ? rest : unwrapValue(rest)]];
  // The words of a comment must not make a pasted command read as a phrase.
  const code = stripComments(text);
  if (code !== text && parseTrigger(code, { tool, needsCall }).every(([codeKind]) => codeKind === 'command'))
    return [['command', code]];
  if (text === 'always') return [['always', text]];
  if (isTool(text)) return [['tool', text]];
  if (/\\[bsdw]\b|^\\b|^\/.+\/i$|\w\.\*[ \w-]/.test(text)) return [['regex', text]];
  if (ERROR.test(text)) return [['error', text]];

  const isShell = normalizeToolName(tool) === 'shell';
  const parts = text.split(/,\s+/);
  const isScript = /^\.\/[\w-]+(?:\.sh)?$/.test(text) || (isShell && !text.includes('*'));
  if (!isScript && parts.every((part) => !/\s/.test(part) && FILE.test(part)))
    return parts.map((part) => ['path', part]);
  if (SQL_STATEMENT.test(text) || NOT_A_PROGRAM.test(text)) return [[needsCall ? 'argument' : 'keyword', text]];
  return classifyWords(text, isShell || needsCall).map((kind) => [kind, text]);
}

/** True if `rawTrigger` is read as a command only because a guard needs one, and its first word is not an installed program. */
export function isPossiblePhrase(rawTrigger: string, tool: string | undefined): boolean {
  const [[kind, text = ''] = []] = parseTrigger(rawTrigger, { tool, needsCall: true });
  return (
    kind === 'command' &&
    /^[\p{L}-]+(?: [\p{L}-]+)*$/u.test(text) &&
    parseTrigger(rawTrigger, { tool }).some(([adviceKind]) => adviceKind === 'keyword') &&
    !isInstalledProgram(text.split(' ')[0] ?? '')
  );
}

function classifyWords(text: string, prefersCommand: boolean): TriggerKind[] {
  const isKnown = isKnownProgram(text.split(/\s/)[0] ?? '');
  const hasSyntax = /\s--?\w|[|&;]\s|^\w+=|^[\w.~-]*\/\S/.test(text);
  const isProse = PROSE.test(text.replace(/"[^"]*"|'[^']*'/g, ''));
  if (isProse && !(hasSyntax && isKnown)) return ['keyword'];
  if (prefersCommand || hasSyntax || isKnown) return ['command'];
  // An unknown program and a short phrase are indistinguishable.
  return /^[\w.-]+(?: [\w.:-]+){0,2}$/.test(text) ? ['command', 'keyword'] : ['keyword'];
}

/** `bash`, `patch` and `task` are programs too, so a host's spelling counts only with a capital or an underscore. */
function isTool(text: string): boolean {
  return (
    COMMON_TOOLS.includes(text) ||
    HOST_TOOL.test(text) ||
    (/^[A-Z]|_/.test(text) && COMMON_TOOLS.includes(normalizeToolName(text)))
  );
}
