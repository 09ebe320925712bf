// Claude Code reads only its own skills directory, so each synced skill gets a symlink there.
import { existsSync, mkdirSync, readdirSync, readlinkSync, symlinkSync, unlinkSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { ignoreMissingFile, toFailure } from '../format/errors.ts';
import type { ItemVersion } from '../home/installed.ts';
import { getClaudeDirectory, type Home, resolveRealPath } from '../home/paths.ts';
import { type Change, createChange } from './report.ts';

export class SkillLinks {
  readonly #skills: string;
  /** Links are relative, so that they survive a move of the project or the dotfiles. */
  readonly #relativePrefix: string;
  /** Undefined if Claude Code is not installed, or if its directory resolves to the home's skills directory. */
  readonly dir: string | undefined;

  constructor(home: Home, user: Home) {
    const claude = home.scope === 'user' ? getClaudeDirectory(user) : join(home.root, '.claude');
    const dir = resolveRealPath(join(claude, 'skills'));
    const skills = resolveRealPath(join(home.dir, 'skills'));
    this.#skills = skills;
    this.#relativePrefix = relative(dir, skills) + sep;
    this.dir = (existsSync(claude) || existsSync(getClaudeDirectory(user))) && dir !== skills ? dir : undefined;
  }

  remove({ type, id }: ItemVersion): void {
    if (type === 'skill' && this.dir && this.#isManaged(id)) unlinkSync(join(this.dir, id));
  }

  /** Links each skill that has no link, and reports those whose name is taken. */
  ensure(items: Iterable<ItemVersion>, { dryRun = false } = {}): Change[] {
    const { dir } = this;
    if (!dir) return [];
    const existingNames = new Set(ignoreMissingFile(() => readdirSync(dir)));
    const changes: Change[] = [];
    for (const item of items) {
      const { type, id } = item;
      if (type !== 'skill') continue;
      const link = dir + sep + id;
      try {
        if (existingNames.has(id)) {
          if (this.#isManaged(id) || resolveRealPath(link) === resolveRealPath(join(this.#skills, id))) continue;
          changes.push(createChange('clash', item, `not linked for Claude Code: ${link} already exists`));
        } else if (!dryRun) {
          if (existingNames.size === 0) mkdirSync(dir, { recursive: true });
          // On Windows a junction needs no privilege. Elsewhere the type is ignored.
          symlinkSync(this.#relativePrefix + id, link, 'junction');
          existingNames.add(id);
        }
      } catch (error) {
        changes.push(createChange('failed', item, `not linked for Claude Code: ${toFailure(error).message}`));
      }
    }
    return changes;
  }

  #isManaged(id: string): boolean {
    try {
      const target = readlinkSync(this.dir + sep + id);
      return target === this.#relativePrefix + id || resolve(this.dir as string, target) === join(this.#skills, id);
    } catch {
      return false;
    }
  }
}
