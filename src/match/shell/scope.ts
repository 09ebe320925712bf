import { resolvePath, UNKNOWN } from '../paths.ts';
import type { Expansion } from './expansion.ts';

type DirectoryStack = { directory: string; rest: DirectoryStack } | undefined;

/** The state of one shell process. A subshell reads its parent's variables through a link, so forking is O(1). */
export class Scope {
  /** Absolute, or starts with `UNKNOWN`. */
  cwd: string;
  previousCwd = UNKNOWN;
  #directoryStack: DirectoryStack;
  #variables: Map<string, Expansion> | undefined;
  #parent: Scope | undefined;

  constructor(cwd: string) {
    this.cwd = cwd;
  }

  fork(cwd = this.cwd): Scope {
    const child = new Scope(cwd);
    child.previousCwd = this.previousCwd;
    child.#directoryStack = this.#directoryStack;
    child.#parent = this;
    return child;
  }

  getVariable(name: string): Expansion | undefined {
    let scope: Scope | undefined = this;
    while (scope && !scope.#variables?.has(name)) scope = scope.#parent;
    return scope ? scope.#variables?.get(name) : undefined;
  }

  setVariable(name: string, value: Expansion): void {
    this.#variables ??= new Map();
    this.#variables.set(name, value);
  }

  changeDirectory(target: string): void {
    [this.previousCwd, this.cwd] = [this.cwd, resolvePath(this.cwd, target === '-' ? this.previousCwd : target)];
  }

  /** Without `target`, swaps the top two directories. */
  pushDirectory(target: string | undefined): void {
    const stack = this.#directoryStack;
    if (target === undefined && !stack) return;
    this.#directoryStack = { directory: this.cwd, rest: target === undefined ? stack?.rest : stack };
    this.changeDirectory(target ?? stack?.directory ?? UNKNOWN);
  }

  popDirectory(): void {
    if (!this.#directoryStack) return;
    this.changeDirectory(this.#directoryStack.directory);
    this.#directoryStack = this.#directoryStack.rest;
  }
}
