// Walks a shell line in execution order, and tracks the working directory, variables and standard input.
import { type Assignment, type Command, type ParsedScript, parse, type Redirection, type SyntaxNode } from 'unbash';
import type { TouchedFile } from '../observation.ts';
import { type Directories, getDirectories, resolvePath, UNKNOWN } from '../paths.ts';
import { UNPARSED } from '../trigger-result.ts';
import { readArguments } from './arguments.ts';
import { applyBuiltin, getCommandDirectory, getOutputPath, getOutputText } from './builtins.ts';
import { getPartValue, WordExpander } from './expand.ts';
import {
  createLiteral,
  createUnknown,
  type ExpandedCommand,
  type Expansion,
  listKnownWords,
  mergeExpansions,
} from './expansion.ts';
import type { InnerCommand } from './inner-command.ts';
import { listOperands, listWrittenOperands } from './operands.ts';
import { Scope } from './scope.ts';
import { countValidStatements, getChildNodes } from './syntax.ts';
import { findInnerCommands } from './wrappers.ts';
import { getFoundPaths, getOutputArguments, insertArguments } from './xargs.ts';

export interface SimpleCommand extends ExpandedCommand {
  /** For a wrapper such as `sudo`, the index in `words` of the wrapped command. */
  innerIndex?: number;
  /** Why the command might not run. */
  ambiguityReason?: string;
  /**
   * The absolute working directory, after `cd` and options such as `git -C`. It contains `UNKNOWN` where the line does
   * not determine it, and is `UNKNOWN` for a remote command.
   */
  cwd: string;
  /** True in a container or on another machine, where local state and paths do not apply. */
  isRemote: boolean;
  /** The text of a here-document, a here-string or a pipe, if the line determines it. */
  stdin?: string;
}

export interface ParsedLine {
  /** Includes both a wrapper and the command that it wraps. */
  commands: SimpleCommand[];
  /** The local files that the line writes, with resolved paths. */
  writes: TouchedFile[];
}

/** Each wrapper rescans the words, so this limit keeps the time linear. */
const MAX_WRAPPERS = 32;
const MIN_EXPANSION_LENGTH = 1_000_000;
/** These run their argument in the calling shell, so `cd` in it has a lasting effect. */
const SAME_SHELL_PROGRAMS = ['eval', 'command', 'builtin', 'time'];

interface Context extends Pick<SimpleCommand, 'ambiguityReason' | 'isRemote'> {
  scope: Scope;
  depth: number;
  stdin?: Stream;
  stdout?: Stream;
}

/** The known text in a pipe or a redirection, and the arguments that `xargs` would read from it. */
type Stream = { content?: string; arguments?: Expansion };
/** A node to visit, or an effect that applies after the preceding nodes. */
type Task = [SyntaxNode, Context] | (() => void);

export function parseLine(line: string, directories: Directories): ParsedLine {
  const collector = new CommandCollector(directories, MIN_EXPANSION_LENGTH + 8 * line.length);
  const context = { scope: new Scope(directories.cwd), depth: 0, isRemote: false };
  collector.visitScript(line, context);
  // A body may define further functions, which this loop also visits.
  for (const name of collector.functions.keys())
    collector.visitFunction(name, { ...context, ambiguityReason: 'it is in a function that the line does not call' });
  return { commands: collector.commands, writes: collector.writes };
}

export const parseSimpleCommands = (line: string): SimpleCommand[] => parseLine(line, getDirectories({})).commands;

const forkContext = (context: Context): Context => ({ ...context, scope: context.scope.fork() });

class CommandCollector {
  readonly commands: SimpleCommand[] = [];
  readonly writes: TouchedFile[] = [];
  /** Unvisited function bodies, by name. */
  readonly functions = new Map<string, SyntaxNode[]>();
  readonly #directories: Directories;
  readonly #expander: WordExpander;
  #isInSubstitution = false;

  constructor(directories: Directories, maxExpansionLength: number) {
    this.#directories = directories;
    this.#expander = new WordExpander(directories, maxExpansionLength, (script, scope) =>
      this.#getSubstitutionOutput(script, scope),
    );
  }

  visitScript(source: string, context: Context): void {
    const script = parse(source);
    const validCount = countValidStatements(script, source);
    for (const [index, statement] of script.commands.entries())
      this.#visitTree(statement, index < validCount ? context : { ...context, ambiguityReason: UNPARSED });
  }

  visitFunction(name: string, context: Context): void {
    const bodies = this.functions.get(name) ?? [];
    this.functions.delete(name);
    for (const body of bodies) this.#visitTree(body, { ...context, depth: context.depth + 1 });
  }

  /** Iterative, because trees may be deep. */
  #visitTree(root: SyntaxNode, context: Context): void {
    const stack: Task[] = [[root, context]];
    for (let task = stack.pop(); task; task = stack.pop()) {
      if (typeof task === 'function') task();
      else for (const next of this.#visitNode(...task).toReversed()) stack.push(next);
    }
  }

  #visitNode(node: SyntaxNode, context: Context): Task[] {
    const listChildren = (childContext: Context): Task[] => getChildNodes(node).map((child) => [child, childContext]);
    switch (node.type) {
      case 'Function': {
        const bodies = this.functions.get(node.name.value) ?? [];
        bodies.push(node.body);
        this.functions.set(node.name.value, bodies);
        return [];
      }
      case 'Script': {
        const ambiguityReason = node.errors?.length ? UNPARSED : context.ambiguityReason;
        return listChildren({ ...forkContext(context), ambiguityReason, stdin: undefined, stdout: undefined });
      }
      case 'Subshell':
      case 'Coproc':
      case 'CaseItem':
        return listChildren(forkContext(context));
      case 'Statement':
        return listChildren(node.background ? forkContext(context) : context);
      case 'If': {
        // The commands after `fi` continue from the first branch.
        const alternative = forkContext(context);
        return getChildNodes(node).map((child) => [
          child,
          child === node.clause || child === node.then ? context : forkContext(alternative),
        ]);
      }
      case 'AndOr':
        // `cd` is assumed to succeed, so the fallback in `cd a || cd b` has no lasting effect.
        return node.commands.map((command, index) => {
          const previous = node.commands[index - 1];
          const isFallback =
            node.operators[index - 1] === '||' && previous?.type === 'Command' && previous.name?.value === 'cd';
          return [command, isFallback ? forkContext(context) : context];
        });
      case 'Pipeline': {
        if (node.commands.length < 2) return listChildren(context);
        const streams = [context.stdin, ...node.commands.slice(1).map((): Stream => ({})), context.stdout];
        return node.commands.map((command, index) => [
          command,
          { ...forkContext(context), stdin: streams[index], stdout: streams[index + 1] },
        ]);
      }
      case 'For':
      case 'Select': {
        const values = node.wordlist?.map((word) => this.#expander.expandWord(word, context.scope));
        context.scope.setVariable(node.name.value, values ? mergeExpansions(values) : createUnknown('$_'));
        return listChildren(context);
      }
      case 'Redirected':
        return listChildren(this.#applyRedirections(node.redirects, context));
      case 'Command': {
        const command = node.name && this.#expandCommand(node, context.scope);
        const children = listChildren(forkContext(context));
        const redirected = this.#applyRedirections(node.redirects, context);
        if (command) this.#visitCommand(command, redirected, this.#readStream(redirected.stdin));
        // An assignment before a command applies only to the environment of that command.
        const assignments = (command ? node.args : node.prefix).filter((word) => word.type === 'Assignment');
        return [...children, ...assignments.map((assignment) => () => this.#assignVariable(assignment, context.scope))];
      }
      default:
        return listChildren(context);
    }
  }

  #visitCommand(expanded: ExpandedCommand, context: Context, stdin: string | undefined): void {
    const { scope, depth, isRemote, ambiguityReason, stdout } = context;
    const cwd = isRemote ? UNKNOWN : getCommandDirectory(expanded, scope.cwd);
    const command: SimpleCommand = Object.assign(expanded, { cwd, isRemote, stdin, ambiguityReason });
    this.commands.push(command);
    const output = stdout && getOutputText(command, stdin);
    if (stdout && output !== undefined) stdout.content = (stdout.content ?? '') + output;
    if (stdout) stdout.arguments = getOutputArguments(command, context.stdin?.arguments) ?? stdout.arguments;
    for (const path of listWrittenOperands(command))
      this.#addWrite(path, context, command.program === 'tee' ? this.#readStream({ content: stdin }) : undefined);
    applyBuiltin(command, scope, this.#directories.home);
    if (depth >= MAX_WRAPPERS) return;
    this.visitFunction(command.program, context);
    let innerCommands = findInnerCommands(command);
    // The calling shell expands `$query` in `ssh host "psql -c '$query'"`, whatever the quotes within the script.
    if (innerCommands.some((inner) => 'script' in inner))
      innerCommands = findInnerCommands(readArguments(listKnownWords(command)));
    for (const inner of innerCommands) this.#visitInnerCommand(inner, command, context);
  }

  #visitInnerCommand(inner: InnerCommand, wrapper: SimpleCommand, { scope, depth, ...rest }: Context): void {
    const { program, cwd } = wrapper;
    const stdin = program === 'xargs' ? undefined : wrapper.stdin;
    const context: Context = {
      ...rest,
      scope: SAME_SHELL_PROGRAMS.includes(program) ? scope : scope.fork(resolvePath(cwd, inner.directory ?? '.')),
      depth: depth + 1,
      isRemote: wrapper.isRemote || Boolean(inner.isRemote),
    };
    if ('readsStdin' in inner) this.visitScript(stdin ?? '', { ...context, stdin: undefined });
    else if ('script' in inner) this.visitScript(inner.script, { ...context, stdin: { content: stdin } });
    else {
      wrapper.innerIndex = inner.from;
      const start = inner.start ?? inner.from;
      let expansions = inner.words.map((word, index) =>
        program === 'find' && word === '{}'
          ? getFoundPaths(this.#expander.reserveLength(wrapper.words.length) ? listOperands(wrapper) : [UNKNOWN])
          : (wrapper.expansions[start + index] ?? createLiteral(word)),
      );
      const input = program === 'xargs' && rest.stdin?.arguments;
      if (input)
        expansions = insertArguments(wrapper, expansions, input, (extraLength) =>
          this.#expander.reserveCopy(input, extraLength),
        );
      // The placeholder keeps piped paths from being read as flags or as a subcommand.
      const words = expansions.map((_, index) => inner.words[index] ?? '{}');
      this.#visitCommand(
        { ...readArguments(words), expansions },
        input ? { ...context, stdin: undefined } : context,
        stdin,
      );
    }
  }

  #expandCommand({ name, args }: Command, scope: Scope): ExpandedCommand {
    const nodes = name ? [name, ...args] : args;
    const words = nodes.map((word) =>
      word.type === 'Word' ? (word.parts?.map(getPartValue).join('') ?? word.value) : word.text,
    );
    const expansions = nodes.map((word) =>
      word.type === 'Word' ? this.#expander.expandWord(word, scope) : createLiteral(word.text),
    );
    return Object.assign(readArguments(words), { expansions });
  }

  #assignVariable({ name, value, append, index }: Assignment, scope: Scope): void {
    if (append || index) scope.setVariable(name, createUnknown(`$${name}`));
    else if (value.type === 'Word') scope.setVariable(name, this.#expander.expandWord(value, scope, false));
    else scope.setVariable(name, mergeExpansions(value.elements.map((word) => this.#expander.expandWord(word, scope))));
  }

  /** Records the files that `redirects` write, and returns `context` with the redirected streams. */
  #applyRedirections(redirects: readonly Redirection[], context: Context): Context {
    let { stdin, stdout } = context;
    for (const redirect of redirects) {
      const { descriptor, operator } = redirect;
      const number = descriptor && (descriptor.type === 'FileDescriptor' ? descriptor.value : -1);
      if (operator.startsWith('<')) {
        if (!number) stdin = { content: this.#getInputText(redirect, context.scope) };
      } else if (redirect.type === 'Redirect' && redirect.target) {
        const { fields } = this.#expander.expandWord(redirect.target, context.scope);
        const isDuplication = operator === '>&' && /^[\d-]+$/.test(redirect.target.value);
        const [write] = isDuplication ? [] : fields.map((path) => this.#addWrite(path, context));
        if ((number ?? 1) === 1) stdout = write;
      }
    }
    return redirects.length > 0 ? { ...context, stdin, stdout } : context;
  }

  #getInputText(redirect: Redirection, scope: Scope): string | undefined {
    if (redirect.type === 'HereString')
      return redirect.target && `${this.#expander.expandWord(redirect.target, scope, false).text}\n`;
    if (redirect.type !== 'HereDoc') return undefined;
    const { text } = redirect.body.parts ? this.#expander.expandParts(redirect.body.parts, scope) : redirect.body;
    return redirect.operator === '<<-' ? text.replace(/^\t+/gm, '') : text;
  }

  /** Every command of a group may read the same stream, so each read counts towards the expansion limit. */
  #readStream(stream: Stream | undefined): string | undefined {
    return this.#expander.reserveLength(stream?.content?.length ?? 0) ? stream?.content : undefined;
  }

  #addWrite(target: string, context: Context, content?: string): TouchedFile | undefined {
    const { scope, isRemote, ambiguityReason } = context;
    const path = resolvePath(scope.cwd, target);
    if (isRemote || /^\/dev\/(?:null$|std|tty$|fd\/)/.test(path)) return undefined;
    const write = { path, content, created: true, cwd: scope.cwd, commandCount: this.commands.length, ambiguityReason };
    this.writes.push(write);
    return write;
  }

  /** Evaluates a substitution that consists of one simple command. Nested substitutions are unknown. */
  #getSubstitutionOutput({ commands }: ParsedScript, scope: Scope): Expansion | undefined {
    const node = commands.length === 1 ? commands[0]?.command : undefined;
    if (node?.type !== 'Command' || this.#isInSubstitution) return undefined;
    this.#isInSubstitution = true;
    const command = this.#expandCommand(node, scope);
    const input = node.redirects.findLast(({ operator }) => operator.startsWith('<'));
    const text = getOutputText(command, input && this.#getInputText(input, scope))?.trimEnd();
    this.#isInSubstitution = false;
    if (text === undefined) return getOutputPath(command, scope.cwd, this.#directories);
    return /[$~]/.test(text) ? createUnknown(text) : createLiteral(text);
  }
}
