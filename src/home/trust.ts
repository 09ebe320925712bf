// A project's files come from whoever wrote the repository. Running `sync` in it is how the user trusts them.
import { existsSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { LessonsError } from '../format/errors.ts';
import { encodePathAsFileName, getProjectHome, type Home, isInside, resolveRealPath } from './paths.ts';
import { locateInRepository } from './projects.ts';
import { readText } from './read-file.ts';
import { ensureDirectory } from './state-directory.ts';

/** The existence of this file marks a project as trusted. Its content is the project's root. */
export const getTrustFile = ({ state }: Pick<Home, 'state'>): string => join(state, 'trusted');

/** Returns the home that holds the trust, mutex and git stores of `home`: its main checkout's, or else `home` itself. */
export function getSharedHome(home: Home): Home {
  const mainRoot = home.scope === 'project' ? locateInRepository(home.root).mainRoot : undefined;
  // `getProjectHome` reads only the user's state directory, which holds `projects/NAME`.
  return mainRoot ? getProjectHome({ ...home, state: dirname(dirname(home.state)) }, mainRoot) : home;
}

/** A worktree shares the trust of its main checkout. */
export function isTrusted(home: Home): boolean {
  return home.scope === 'user' || existsSync(getTrustFile(home)) || existsSync(getTrustFile(getSharedHome(home)));
}

/** Trusts `project` and, through its main checkout, every worktree of its repository. */
export function trustProject(project: Home): void {
  for (const { root, state } of [project, getSharedHome(project)]) {
    if (readText(getTrustFile({ state })) === `${root}\n`) continue;
    ensureDirectory(state);
    writeFileSync(getTrustFile({ state }), `${root}\n`);
  }
}

/** Returns the root of the trusted project that owns `state`. If the trust file is damaged, decodes the name of `state`. */
export function readProjectRoot(state: string): string | undefined {
  const recordedRoot = readText(getTrustFile({ state }))?.slice(0, -1);
  if (recordedRoot === undefined) return undefined;
  const name = basename(state);
  const decodedRoot = name.replace(/\+|%(\w+)%/g, (_, code) =>
    code ? String.fromCharCode(Number.parseInt(code, 36)) : sep,
  );
  return [recordedRoot, decodedRoot].find((root) => isAbsolute(root) && encodePathAsFileName(root) === name);
}

/** Throws if a symlink makes `path` resolve outside the project, or into its `.git` directory. */
export function assertInProject({ root }: Home, path: string): void {
  const real = resolveRealPath(path);
  if (isInside(real, root) && !isInside(real, join(root, '.git'))) return;
  throw new LessonsError('outside-project', `${path} leads to ${real}, where a project may not write`, {
    hint: 'Replace the symlink with a real file or directory.',
  });
}
