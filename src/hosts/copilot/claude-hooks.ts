// Copilot also runs the hooks in a project's `.claude/settings.json`, with its own payloads and semantics.
import { join } from 'node:path';
import { tryStat } from '../../home/read-file.ts';
import { getHooksFile, PROJECT_HOOKS_FILE } from './paths.ts';

/** Whether Copilot has its own `lessons` hooks, at user level or in `projectDirectory`. */
export const hasOwnHooks = (projectDirectory: string): boolean =>
  [getHooksFile(), join(projectDirectory, PROJECT_HOOKS_FILE)].some((file) => tryStat(file)?.size);
