// Suggests triggers for a rule in prose, from the commands, paths and errors that it quotes.
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { hasCode } from '../../format/errors.ts';
import { buildTriggers } from '../triggers/build-triggers.ts';
import { findMainCommands, getCommandPrefix, isKnownProgram } from '../triggers/commands.ts';

export interface PathContext {
  /** The project root, against which a quoted path is checked. */
  root?: string;
  /** The directory of the instruction file, from `root`. */
  directory: string;
}

const MAX_TRIGGERS = 8;
const MAX_QUOTE_LENGTH = 200;
const FENCE = /^ *(`{3,}|~{3,})(?![`~])[ \t]*(?![ \t])(\w*)(?!\w).*\n([\s\S]*?)^ *\1/gm;
const SHELL_LANGUAGES = ['', 'sh', 'bash', 'shell', 'zsh', 'console', 'powershell'];
/** Matches the end of the text before a quotation that names what to avoid. */
const PROHIBITION =
  /\b(?:never|not|no|don['’]t|avoid|instead of|rather than)\b(?:(?!\b(?:use|run|prefer|always)\b)[^.;:—,`]|(?<=(?:never|not|n['’]t)\W{1,3})(?:use|run))*$/i;
/** Matches the end of the text before a file that the rule says to write, or not to write. */
const WRITE_VERB = /\b(?:add|append|change|creat|edit|modify|record|touch|updat|writ)(?:e|e?s|ing)?\b[^.;]*$/i;
/** Tools that are often named without backticks, as in "never use npm or yarn". No name is an English word. */
const TOOL_NAME = /(?<![\w`./-])(?:npm|npx|pnpm|yarn|bun|pip3?|conda|sudo)(?![\w`/-]|\.\w)/g;
const ERROR_MESSAGE =
  /^(?:[\w.]*(?:error|exception)|fatal|panic|E[A-Z]{4,}): \S|^(?:cannot|could not|failed to|unable to) \w|\bERR[!_]|not found|permission denied|no such file/i;
/** A dotted name with another suffix, such as `console.log`, is code. */
const FILE_EXTENSION =
  /\.(?:[cm]?[jt]sx?|jsonc?|ya?ml|toml|mdx?|py|rb|go|rs|java|kt|swift|cs|csproj|php|c|h|cpp|hpp|sh|ps1|sql|s?css|html|vue|svelte|xml|tf|proto|prisma|lock|ini|cfg|txt|gradle|\{[\w,]+\})$/;
/** Their first argument is an example, and not a subcommand. They are too common to be a trigger alone. */
const GENERIC_PROGRAMS =
  'cd ls cat echo export set source grep rg find head tail mkdir cp mv rm sed awk bash sh node python python3 true env time timeout jq'.split(
    ' ',
  );

/** Returns triggers in the syntax of `add --trigger`. */
export function suggestTriggers(rawText: string, context: PathContext): string[] {
  const text = rawText.replaceAll('\xa0', ' ');
  const commandLines = [...text.matchAll(FENCE)]
    .filter(([, , language = '']) => SHELL_LANGUAGES.includes(language.toLowerCase()))
    .flatMap(([, , , code = '']) => code.split('\n').map((line) => line.trim().replace(/^\$ /, '')));
  const prose = text.replace(FENCE, '');
  const quotes = [...prose.matchAll(/`([^`\n]+)`|["“]([^"”`\n]+)["”]/g)].map(({ 1: code, 2: phrase = '', index }) => ({
    text: (code ?? phrase).trim(),
    isCode: code !== undefined,
    isProhibited: PROHIBITION.test(prose.slice(Math.max(0, index - 40), index)),
    isWritten: WRITE_VERB.test(prose.slice(Math.max(0, index - 40), index)),
  }));
  const codeQuotes = quotes.filter(({ isCode }) => isCode);
  // A rule against a command is needed when the agent runs that command, and not when it runs the recommended one.
  const prohibited = [
    ...codeQuotes.flatMap((quote) => (quote.isProhibited ? suggestCommands(quote.text, true) : [])),
    ...findProhibitedTools(prose).map((name) => `command:${name}`),
  ];
  const linkTargets = [...prose.matchAll(/\]\(([^()\s]+)\)/g)].map(([, text = '']) => ({ text, isWritten: false }));
  const recommended = [...codeQuotes.map((quote) => quote.text), ...commandLines].flatMap((line) =>
    suggestCommands(line, false),
  );
  const triggers = [
    ...(prohibited.length > 0 ? prohibited : recommended),
    ...quotes.flatMap((quote) => suggestError(quote.text)),
    // A document is further reading, unless the rule is about writing it.
    ...[...codeQuotes, ...linkTargets].flatMap(({ text, isWritten }) =>
      text.endsWith('.md') && !isWritten ? [] : suggestPath(text, context),
    ),
  ];
  return [...new Set(triggers)].filter(isValidTrigger).slice(0, MAX_TRIGGERS);
}

function findProhibitedTools(prose: string): string[] {
  const clauses =
    prose.match(
      /\b(?:(?:never|not|n['’]t) (?:use|run)|instead of|rather than|not|never) \w+(?:(?:,? or|,? nor|,) \w+){0,3}(?=[.,;)]|\s*$| for | here| in )/gim,
    ) ?? [];
  return clauses.flatMap((clause) => clause.match(TOOL_NAME) ?? []);
}

function suggestCommands(line: string, isProhibited: boolean): string[] {
  const [program = ''] = line.split(' ');
  const isScript = /^\.\/[\w./-]+(?: |$)/.test(line) && /^\.\/(?:[\w-]+|.*\.sh)$/.test(program);
  if (line.length > MAX_QUOTE_LENGTH || !(isKnownProgram(program) || isScript)) return [];
  return findMainCommands(line.replace(/<[\w -]+>/g, 'VALUE')).flatMap((command) => {
    // The alternatives in `git stash|reset` parse as a pipeline.
    if (!isScript && !isKnownProgram(command.program)) return [];
    const isGeneric = GENERIC_PROGRAMS.includes(command.program);
    const flags = isProhibited ? command.words.filter((word) => /^--?[a-z][\w-]*$/i.test(word)) : [];
    const [, runner] =
      /^((?:npm|pnpm|yarn|bun|uv|poetry) (?:run|exec) \w[\w:-]*|(?:pnpm|yarn|make) \w[\w-]*:[\w:-]+)(?: |$)/.exec(
        command.words.join(' '),
      ) ?? [];
    const prefix =
      runner?.replace(/ VALUE$/, '') ??
      (isGeneric && command.words[1] !== '-m' ? command.program : getCommandPrefix(command));
    const isProgramOnly = prefix === command.program && flags.length === 0;
    if (isProgramOnly && !isProhibited && (isGeneric || /^(?:git|npm|npx|pnpm|yarn|bun|uv|go)$/.test(prefix)))
      return [];
    return [`command:${[...new Set([prefix, ...flags.filter((flag) => flag !== '-m')])].join(' ')}`];
  });
}

/** A class name alone, such as `TypeError`, is usually about the code and not about a failure. */
function suggestError(text: string): string[] {
  const isError = Object.hasOwn(constants.errno, text) || ERROR_MESSAGE.test(text);
  return isError && text.length <= MAX_QUOTE_LENGTH ? [`error:${text}`] : [];
}

function suggestPath(text: string, { root, directory }: PathContext): string[] {
  const glob = text.replace(/^\.\//, '').replace(/<[\w-]+>|\{\w+\}/g, '*');
  if (glob.length > MAX_QUOTE_LENGTH || !/^[\w.*][\w.*/{},-]*$/.test(glob) || !/\w/.test(glob) || glob.includes('..'))
    return [];
  const hasEntry = (path: string): boolean => root !== undefined && existsSync(join(root, path));
  const isExtension = /^\.\w+$/.test(glob) && FILE_EXTENSION.test(glob);
  if (isExtension) return [`path:*${glob}`];
  const isFile = FILE_EXTENSION.test(glob) || /^\.env\b|^(?:Docker|Make)file$/.test(glob);
  if (!glob.includes('/')) return isFile ? [`path:${glob}`] : [];
  const isPattern = isFile || /\/$|\/\*+$/.test(glob);
  const [firstSegment = ''] = glob.split('/');
  const base = [directory, ''].find((candidate) => hasEntry(join(candidate, isPattern ? firstSegment : glob)));
  // Without such a suffix or a file on disk, the text may be a branch, a package or a repository.
  if (!isPattern && base === undefined) return [];
  const prefix = base === undefined ? (glob.startsWith('**/') ? '' : '**/') : base && `${base}/`;
  return [`path:${prefix}${isPattern ? glob.replace(/\/$/, '/**') : /\.\w+$/.test(glob) ? glob : `${glob}/**`}`];
}

function isValidTrigger(trigger: string): boolean {
  try {
    return buildTriggers({ trigger: [trigger] }).match !== undefined;
  } catch (error) {
    if (hasCode(error, 'bad-lesson')) return false;
    throw error;
  }
}
