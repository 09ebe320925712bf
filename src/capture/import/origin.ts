// Determines the project and directory to which a rule file applied.
import { dirname, relative, sep } from 'node:path';
import { type Home, resolveRealPath, resolveWorkspace, type Workspace } from '../../home/paths.ts';

export interface RuleOrigin {
  /** Undefined for a file that is not where a tool would load it. */
  workspace?: Workspace;
  root?: string;
  /** The directory that the file applied to, from `root`, with `/` separators. Empty for the root. */
  directory: string;
}

const TOOL_DIRECTORY =
  /[\\/]\.(?:cursor|claude|github|codex|gemini|copilot)[\\/](?!.*[\\/]\.(?:cursor|claude|github)[\\/])/;

/** With `appliesInPlace`, a file outside a tool's directory applies to its own directory, as CLAUDE.md does. */
export function getRuleOrigin(file: string, appliesInPlace: boolean, user: Home): RuleOrigin {
  const index = file.search(TOOL_DIRECTORY);
  if (index < 0 && !appliesInPlace) return { directory: '' };
  const cwd = resolveRealPath(index < 0 ? dirname(file) : file.slice(0, index) || sep);
  const workspace = resolveWorkspace({ cwd, userFolder: user.root });
  const root = workspace.project?.root ?? cwd;
  return { workspace, root, directory: relative(root, cwd).replaceAll(sep, '/') };
}
