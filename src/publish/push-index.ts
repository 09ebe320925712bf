import { setTimeout as sleep } from 'node:timers/promises';
import type { buildRegistry } from '../build/build-registry.ts';
import { serializeManifest } from '../build/serialize-manifest.ts';
import { type Failure, hasCode, LessonsError, toFailure } from '../format/errors.ts';
import { getLunrPath, getSegmentPath, INDEX_BRANCH, LUNR_BRANCH, MANIFEST_FILE } from '../format/manifest.ts';
import type { Snapshot } from '../format/snapshot.ts';
import { createRootTreeSnapshot, findCommit } from '../sources/directory/checkout.ts';
import { matchesObjectId } from '../sources/git/objects.ts';
import { runGit, tryRunGit } from '../sources/git/subprocess.ts';
import { createPackPadding } from './pack-padding.ts';
import { fetchRemote, listRefs, type Remote } from './remote-git.ts';
import { getRemoteTip, hasLostRace, replaceBranch, writeRootCommit } from './side-branch.ts';

export interface PushIndexOptions {
  /** The source commit that `files` were built from. */
  commit: string;
  /** A remote's name or URL. If the repository has no remotes, its own branch is updated. */
  remote: string;
  /** The source branch; by default the remote's default branch. */
  branch?: string;
  /** The branch to replace. Defaults to `INDEX_BRANCH`. */
  indexBranch?: string;
  files: ReadonlyMap<string, Uint8Array>;
}

export interface PushedIndex {
  outcome: 'published' | 'unchanged' | 'superseded';
  /** The source branch. */
  branch: string;
  indexCommit?: string;
}

const MAX_PUSH_ATTEMPTS = 6;

/** Pushes both index branches. `sync` reads only the first, so a failure of the second is returned, not thrown. */
export async function pushIndexBranches(
  dir: string,
  options: Omit<PushIndexOptions, 'files' | 'indexBranch'>,
  { manifest, segments, lunrIndexes }: Awaited<ReturnType<typeof buildRegistry>>,
): Promise<{ outcome: PushedIndex['outcome']; lunrError?: Failure }> {
  const manifestBytes = Buffer.from(serializeManifest(manifest));
  const pushFiles = (indexes: Map<string, Uint8Array>, getPath: typeof getSegmentPath, indexBranch: string) => {
    const files = new Map([...indexes].map(([key, bytes]) => [getPath(key), bytes])).set(MANIFEST_FILE, manifestBytes);
    return pushIndex(dir, { ...options, indexBranch, files });
  };
  const { outcome } = await pushFiles(segments, getSegmentPath, INDEX_BRANCH);
  if (outcome === 'superseded') return { outcome };
  try {
    const lunrPush = await pushFiles(lunrIndexes, getLunrPath, LUNR_BRANCH);
    return { outcome: lunrPush.outcome === 'published' ? 'published' : outcome };
  } catch (error) {
    if (!hasCode(error, 'push-failed')) throw error;
    return { outcome, lunrError: toFailure(error) };
  }
}

/** Replaces the index branch by one parentless commit. Only objects are added to the user's repository. */
export async function pushIndex(dir: string, options: PushIndexOptions): Promise<PushedIndex> {
  const { commit, indexBranch = INDEX_BRANCH } = options;
  const indexRef = `refs/heads/${indexBranch}`;
  const remote = await findRemote(dir, options.remote);
  const { refs, defaultBranch } = await listRefs(remote, indexRef);
  const branch = options.branch ?? defaultBranch;
  if (!branch)
    throw new LessonsError('not-pushed', 'The remote has no default branch', { hint: 'Push your branch first.' });
  // The lease is read before the source's tip. So if a newer run publishes after our check, our push fails;
  // and if our push is first, its push fails and it retries.
  let lease = refs.get(indexRef) ?? '';
  const previousIndex = await readIndexCommit(dir, lease);
  const indexCommit = await writeIndexCommit(dir, commit, options.files, previousIndex);
  for (let attempt = 1; ; attempt++) {
    const tip = await getRemoteTip(remote, `refs/heads/${branch}`);
    if (tip !== commit) {
      await assertAncestor(remote, commit, branch, tip);
      return { outcome: 'superseded', branch };
    }
    if (lease === indexCommit) return { outcome: 'unchanged', branch, indexCommit };
    try {
      await replaceBranch(remote, indexRef, indexCommit, lease, previousIndex?.commit === lease);
      return { outcome: 'published', branch, indexCommit };
    } catch (error) {
      const { message } = error as Error;
      await sleep(50 * attempt);
      const previous = lease;
      lease = await getRemoteTip(remote, indexRef);
      if (hasLostRace(error, previous, lease) && attempt < MAX_PUSH_ATTEMPTS) continue;
      const hint = `Check that you may create and force-push the branch ${indexBranch}.`;
      throw new LessonsError('push-failed', message, { hint, cause: error });
    }
  }
}

export async function findRemote(cwd: string, nameOrUrl: string): Promise<Remote> {
  const names = (await runGit(['remote'], { cwd })).split('\n').filter(Boolean);
  if (names.includes(nameOrUrl) || /[:/\\]|^\.$/.test(nameOrUrl)) return { cwd, address: nameOrUrl };
  if (names.length === 0) return { cwd, address: '.' };
  throw new LessonsError('unknown-remote', `The repository has no remote named ${nameOrUrl}`, {
    hint: `Name one with --remote: ${names.join(', ')}.`,
  });
}

async function assertAncestor({ cwd, address }: Remote, commit: string, branch: string, tip: string): Promise<void> {
  if (tip) {
    await fetchRemote({ cwd, address }, `refs/heads/${branch}`, '--no-auto-gc');
    if ((await tryRunGit(['merge-base', '--is-ancestor', commit, tip], { cwd })) !== undefined) return;
  }
  const location = address === '.' ? `the branch ${branch}` : `the remote's branch ${branch}`;
  throw new LessonsError('not-pushed', `Commit ${commit.slice(0, 12)} is not on ${location}`, {
    hint: `Push or merge it to ${branch} first, or name the branch that it is on.`,
  });
}

/** Undefined unless the repository that `cwd` is in has the commit. */
export async function readIndexCommit(cwd: string, commit: string): Promise<Snapshot | undefined> {
  if (!commit || !(await findCommit(cwd, commit))) return undefined;
  return createRootTreeSnapshot(cwd, commit);
}

/** The same source and files always give the same commit, whoever publishes and whenever. */
async function writeIndexCommit(
  cwd: string,
  source: string,
  files: ReadonlyMap<string, Uint8Array>,
  previousIndex: Snapshot | undefined,
): Promise<string> {
  const time = await runGit(['log', '-1', '--no-show-signature', '--format=%ct', source, '--'], { cwd });
  const entries = [...files].map(([path, bytes]) => {
    const oid = previousIndex?.files.get(path)?.version;
    return [path, oid && matchesObjectId(oid, 'blob', bytes) ? oid : bytes] as const;
  });
  return writeRootCommit(
    { cwd },
    {
      message: `Index ${source}`,
      time,
      files: new Map<string, string | Uint8Array>([...entries, ...createPackPadding(files, source)]),
    },
  );
}
