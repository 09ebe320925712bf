import { resolve } from 'node:path';
import { buildRegistry } from '../build/build-registry.ts';
import type { Diagnostic } from '../format/diagnostic.ts';
import { type Failure, LessonsError } from '../format/errors.ts';
import type { WorkspaceOptions } from '../home/paths.ts';
import { discoverCheckoutItems } from '../library/includes/add-included.ts';
import { fetchPreviousBuild } from '../publish/previous-build.ts';
import { pushIndexBranches } from '../publish/push-index.ts';
import { relativizeDiagnostics } from '../publish/validate.ts';
import { createHeadSnapshot } from '../sources/directory/checkout.ts';

export interface PublishOptions extends Pick<WorkspaceOptions, 'cwd'> {
  /** The registry's checkout. Defaults to the working directory. */
  dir?: string;
  /** Defaults to `origin`. */
  remote?: string;
  /** The source branch. Defaults to the remote's default branch. */
  branch?: string;
}

export interface PublishResult {
  /** `superseded`: the branch has moved on, and the run for its new tip will publish. `invalid`: there were errors. */
  outcome: 'published' | 'unchanged' | 'superseded' | 'invalid';
  commit: string;
  items: number;
  diagnostics: Diagnostic[];
  /** Why `lessons-lunr` was not updated. `lessons-index` is up to date regardless. */
  lunrError?: Failure;
}

/** Builds the commit that is checked out, and pushes its indexes to the branches `lessons-index` and `lessons-lunr`. */
export async function publishIndex({
  cwd = process.cwd(),
  remote = 'origin',
  branch,
  ...options
}: PublishOptions = {}): Promise<PublishResult> {
  const dir = resolve(cwd, options.dir ?? '.');
  const snapshot = await createHeadSnapshot(dir);
  const commit = snapshot?.commit;
  if (!snapshot || !commit) {
    const hint = 'Commit and push the registry first, or write static files with `lessons build`.';
    throw new LessonsError('no-commit', `${dir} is not in a git repository with a commit`, { hint });
  }
  const [discovery, previous] = await Promise.all([
    discoverCheckoutItems(snapshot, dir),
    fetchPreviousBuild(dir, remote),
  ]);
  const built = await buildRegistry(discovery, previous);
  const { manifest, errors } = built;
  const summary = { commit, items: manifest.items.length, diagnostics: relativizeDiagnostics(errors, dir, cwd) };
  if (errors.length > 0) return { outcome: 'invalid', ...summary };
  return { ...(await pushIndexBranches(dir, { commit, remote, branch }, built)), ...summary };
}
