// The effects of the few commands whose result the line alone determines.
import { type Directories, resolvePath, UNKNOWN } from '../paths.ts';
import { createLiteral, createUnknown, type ExpandedCommand, type Expansion, getFlagField } from './expansion.ts';
import type { Scope } from './scope.ts';

/** Options with which a program changes its own working directory, before its subcommand or wrapped command. */
const DIRECTORY_OPTIONS = new Map([
  ['git', ['-C']],
  ['make', ['-C', '--directory']],
  ['env', ['-C', '--chdir']],
  ['sudo', ['-D', '--chdir']],
  ['terraform', ['-chdir']],
  ['tofu', ['-chdir']],
  ['npm', ['-C', '--prefix']],
  ['pnpm', ['-C', '--dir']],
  ['yarn', ['--cwd']],
  ['bun', ['--cwd']],
  ['uv', ['--directory']],
  ['poetry', ['-C', '--directory']],
]);

export function getCommandDirectory(command: ExpandedCommand, cwd: string): string {
  const options = DIRECTORY_OPTIONS.get(command.program) ?? [];
  const end = command.program === 'make' ? Infinity : (command.positionals[0]?.index ?? Infinity);
  return command.flags
    .filter(({ name, index }) => index < end && options.includes(name))
    .reduce((directory, flag) => resolvePath(directory, getFlagField(command, flag)), cwd);
}

/** Applies a builtin that changes the working directory or a variable to `scope`. It is assumed to succeed. */
export function applyBuiltin({ program, positionals, expansions }: ExpandedCommand, scope: Scope, home: string): void {
  const fields = positionals[0] && expansions[positionals[0].index]?.fields;
  const target = fields && (fields.length > 1 ? UNKNOWN : (fields[0] ?? '.'));
  if (program === 'cd') scope.changeDirectory(target ?? home);
  else if (program === 'pushd') scope.pushDirectory(target);
  else if (program === 'popd') scope.popDirectory();
  else if (program === 'read' || program === 'unset') {
    for (const { text } of positionals)
      scope.setVariable(text, program === 'read' ? createUnknown(`$${text}`) : createLiteral(''));
  }
}

const decodeEscapes = (text: string): string =>
  text.replace(/\\([nt\\])/g, (_, letter) => (letter === 'n' ? '\n' : letter === 't' ? '\t' : letter));

/** Returns the text that `command` prints, if the line determines it. */
export function getOutputText(command: ExpandedCommand, stdin: string | undefined): string | undefined {
  const { program, positionals, expansions } = command;
  if (program === 'tee' || (program === 'cat' && positionals.every(({ text }) => text === '-'))) return stdin;
  if (program !== 'echo' && program !== 'printf') return undefined;
  const texts = expansions.slice(1).map(({ text }) => text);
  if (program === 'printf') return formatText(texts[0] === '--' ? texts.slice(1) : texts);
  const start = [...texts, ''].findIndex((text) => !/^-[neE]+$/.test(text));
  const options = texts.slice(0, start).join('');
  const text = texts.slice(start).join(' ');
  return (options.includes('e') ? decodeEscapes(text) : text) + (options.includes('n') ? '' : '\n');
}

const MAX_REPEATED_FORMAT_LENGTH = 256;

/** As `printf`, without padding. The format is reused until `values` are consumed. */
function formatText([format = '', ...values]: string[]): string {
  let text = '';
  let index = 0;
  do {
    text += decodeEscapes(format).replace(/%(?:%|[-\d.]{0,8}[a-z])/g, (directive) =>
      directive === '%%' ? '%' : (values[index++] ?? ''),
    );
  } while (index > 0 && index < values.length && format.length <= MAX_REPEATED_FORMAT_LENGTH);
  return index > 0 ? text + values.slice(index).join(' ') : text;
}

/** Returns the path that `command` prints, for `$(pwd)`, `$(mktemp)` and `$(git rev-parse --show-toplevel)`. */
export function getOutputPath(
  { program, words, positionals, flags }: ExpandedCommand,
  cwd: string,
  { root, temp }: Directories,
): Expansion | undefined {
  const createPath = (path: string): Expansion => ({ text: '$_', fields: [path] });
  if (program === 'pwd') return createPath(cwd);
  if (words.join(' ') === 'git rev-parse --show-toplevel' && `${cwd}/`.startsWith(`${root}/`)) return createPath(root);
  if (program !== 'mktemp' || flags.some(({ name }) => ['-p', '--tmpdir'].includes(name))) return undefined;
  const template = flags.some(({ name }) => name === '-t') ? undefined : positionals[0]?.text;
  return template?.includes('$') ? undefined : createPath(template ?? `${temp}/tmp.XXXXXXXXXX`);
}
