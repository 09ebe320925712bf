import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { LessonsError } from '../format/errors.ts';
import { resolveRealPath, resolveWorkspace, type WorkspaceOptions } from '../home/paths.ts';
import { listAncestors } from '../home/projects.ts';
import { withCheckoutContext } from '../library/includes/checkout-context.ts';
import { REGISTRY_CONFIG } from '../lint/levels.ts';
import { type IncludeRequest, type IncludeResult, pinInclude } from '../publish/include.ts';

export type { IncludeResult };

export interface IncludeOptions extends IncludeRequest, WorkspaceOptions {}

/** Pins `source` in the config of the registry that contains the working directory. It commits nothing. */
export async function includeRegistry(source: string, options: IncludeOptions = {}): Promise<IncludeResult> {
  const cwd = resolveRealPath(options.cwd ?? process.cwd());
  const directory = findRegistryDirectory(cwd) ?? cwd;
  if (directory === resolveWorkspace(options).user.root)
    throw new LessonsError('usage', 'Your home directory cannot be a registry', {
      hint: "Run it in a registry's checkout. To install a source's items, run `lessons sync SOURCE`.",
    });
  return withCheckoutContext(directory, options, (context) => pinInclude(source, options, cwd, context));
}

/** Returns the nearest directory that has a config file or is the root of a checkout. */
function findRegistryDirectory(directory: string): string | undefined {
  return listAncestors(directory).find((ancestor) =>
    [REGISTRY_CONFIG, '.git'].some((name) => existsSync(join(ancestor, name))),
  );
}
