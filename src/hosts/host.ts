import type { HookPolicy } from './doctor/hook-policy.ts';
import type { Launcher } from './setup/launcher.ts';

/** What `setup` and `doctor` need from a host. Its hooks are handled by its `Adapter`. */
export interface Host {
  name: string;
  title: string;
  /** Printed after setup has changed the host's files. */
  nextStep: string;
  /** The host reads skills only from `skills` in its own directory, where sync links them. */
  needsSkillLinks?: boolean;
  /** Returns the user-level configuration directory. */
  getDirectory(): string;
  /** Returns paths of which one exists once the host has run. Defaults to its directory. */
  listInstallMarkers?(): string[];
  /** Returns the editors for the host's hooks, MCP server entry and slash commands, in that order. */
  createEditors(): ConfigEditor[];
  /** Tells `doctor` which hooks the host loads. */
  hookPolicy?: HookPolicy;
}

/** Edits the text of one host file; '' stands for a missing file. Each method throws if the edit would be unsafe. */
export interface ConfigEditor {
  file: string;
  add(text: string, launcher: Launcher): string;
  remove(text: string): string;
  /** Returns the launcher of the `lessons` MCP server entry in `text`, if there is one. */
  parseLauncher?(text: string): Launcher | undefined;
}
