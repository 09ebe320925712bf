import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreMissingFile } from '../../format/errors.ts';
import type { Workspace } from '../../home/paths.ts';

/** Who configured a hook: an administrator, `setup`, or `setup --project`. */
export type HookLevel = 'managed' | 'user' | 'project';

export const ALL_LEVELS: HookLevel[] = ['managed', 'user', 'project'];
export const UNMANAGED_LEVELS: HookLevel[] = ['user', 'project'];

/** A reason why a host skips the hooks of `levels`. With no level, it skips none yet, and this is only a warning. */
export interface HookRestriction {
  levels: HookLevel[];
  message: string;
  remedy: string;
}

/** Describes which hooks a host loads. */
export interface HookPolicy {
  /** Returns the JSON files in which an administrator can configure hooks. */
  listManagedFiles?(): string[];
  /** Returns the settings that disable hooks. They count even where the host has never run, as in CI. */
  listSettingRestrictions?(workspace: Workspace): HookRestriction[];
  /** Returns the other restrictions of an installed host. */
  listRestrictions?(workspace: Workspace): HookRestriction[] | Promise<HookRestriction[]>;
}

/** Returns the directory of a host's machine-wide configuration, given its name on Linux and on other systems. */
export function getSystemDirectory(linuxName: string, name: string, windowsVariable = 'ProgramData'): string {
  if (process.platform === 'win32') return join(process.env[windowsVariable] ?? 'C:\\ProgramData', name);
  return process.platform === 'darwin' ? join('/Library/Application Support', name) : join('/etc', linuxName);
}

/** Returns the JSON files of a drop-in `directory`, the one with the highest precedence first. */
export const listDropInFiles = (directory: string): string[] =>
  (ignoreMissingFile(() => readdirSync(directory)) ?? [])
    .filter((name) => /^[^.].*\.json$/.test(name))
    .sort()
    .reverse()
    .map((name) => join(directory, name));

export const createManagedOnlyRestriction = (key: string, file: string): HookRestriction => ({
  levels: UNMANAGED_LEVELS,
  message: `${key} in ${file} allows only managed hooks.`,
  remedy: 'Ask your administrator to add the lessons hooks to the managed settings.',
});
