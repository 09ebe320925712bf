// A side branch has generated files in one parentless commit, which each push replaces, so it has no history to grow.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compareText } from '../format/item.ts';
import { findCommit } from '../sources/directory/checkout.ts';
import { runGit } from '../sources/git/subprocess.ts';
import { fetchRemote, listRefs, type MonitoredRemote, pushRemote, type Remote } from './remote-git.ts';

export interface RootCommit {
  message: string;
  /** In epoch seconds. */
  time: string | number;
  /** By path, the content or the id of a stored blob. */
  files: ReadonlyMap<string, Uint8Array | string>;
}

const MAX_FETCH_ATTEMPTS = 5;

/** Returns the commit's id. It depends on nothing of the user: no name, address, time zone or signature. */
export function writeRootCommit(
  { cwd, env }: Pick<Remote, 'cwd' | 'env'>,
  { message, time, files }: RootCommit,
): Promise<string> {
  const encodeData = (bytes: Uint8Array): (string | Uint8Array)[] => [`data ${bytes.length}\n`, bytes, '\n'];
  const encodeEntry = ([path, content]: [string, Uint8Array | string]): (string | Uint8Array)[] =>
    typeof content === 'string'
      ? [`M 100644 ${content} ${path}\n`]
      : [`M 100644 inline ${path}\n`, ...encodeData(content)];
  const tempRef = 'refs/lessons/index';
  const commands = [
    `commit ${tempRef}\nmark :1\ncommitter lessons <lessons@invalid> ${time} +0000\n`,
    ...encodeData(Buffer.from(`${message}\n`)),
    ...[...files].sort(([a], [b]) => compareText(a, b)).flatMap(encodeEntry),
    // The reset keeps fast-import from writing the ref.
    `\nget-mark :1\nreset ${tempRef}\n\n`,
  ];
  const input = Buffer.concat(commands.map((part) => (typeof part === 'string' ? Buffer.from(part) : part)));
  // The files have too little in common for deltas, and what stays in a pack is not compressed again for the push.
  return runGit(['-c', 'fastimport.unpackLimit=0', 'fast-import', '--quiet', '--depth=0'], { cwd, env, input });
}

/**
 * Points `ref` to `commit` if it is still at `lease`. Git sends all of a commit that has no parent; with `graft`, for
 * which the repository must have `lease`, it sends the difference.
 */
export async function replaceBranch(
  remote: Remote,
  ref: string,
  commit: string,
  lease: string,
  graft: boolean,
  ...flags: string[]
): Promise<void> {
  const tempDirectory = mkdtempSync(join(tmpdir(), 'lessons-'));
  const env = { ...remote.env, GIT_GRAFT_FILE: join(tempDirectory, 'grafts') };
  try {
    if (graft) writeFileSync(env.GIT_GRAFT_FILE, `${commit} ${lease}\n`);
    await pushRemote({ ...remote, env }, `${commit}:${ref}`, `--force-with-lease=${ref}:${lease}`, ...flags);
  } finally {
    rmSync(tempDirectory, { recursive: true, force: true });
  }
}

/** Whether a push with `lease` failed because of another push. `tip` was read after the failure. */
export const hasLostRace = (error: unknown, lease: string, tip: string): boolean =>
  tip !== lease || /cannot lock ref/.test((error as Error).message);

/** Adds the objects of `branch` to the repository at `remote.cwd`. Returns its tip, or '' if there is no such branch. */
export async function fetchSideBranch(remote: MonitoredRemote, branch: string): Promise<string> {
  const ref = `refs/heads/${branch}`;
  for (let attempt = 1; ; attempt++) {
    const tip = await getRemoteTip(remote, ref);
    if (!tip || (await findCommit(remote.cwd, tip))) return tip;
    await fetchRemote(remote, ref, '--no-auto-gc');
    // The branch may have been replaced since it was listed.
    if (attempt === MAX_FETCH_ATTEMPTS || (await findCommit(remote.cwd, tip))) return tip;
  }
}

/** Returns the empty string for a missing ref, which is also the lease value for one. */
export async function getRemoteTip(remote: Remote, ref: string): Promise<string> {
  return (await listRefs(remote, ref)).refs.get(ref) ?? '';
}
