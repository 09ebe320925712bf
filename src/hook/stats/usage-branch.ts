// The branch `lessons-usage` has one file for each machine: WEEK/ID.json, where WEEK is that of its last share. The
// path lets a machine drop the expired files of others without reading them.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, LessonsError } from '../../format/errors.ts';
import { formatBytes, limits } from '../../format/limits.ts';
import { USAGE_BRANCH } from '../../format/manifest.ts';
import { fetchRemote, type Remote } from '../../publish/remote-git.ts';
import { connectStore } from '../../publish/remote-store.ts';
import {
  fetchSideBranch,
  getRemoteTip,
  hasLostRace,
  replaceBranch,
  writeRootCommit,
} from '../../publish/side-branch.ts';
import { checkByteLimit } from '../../sources/errors.ts';
import { runGit, tryRunGit } from '../../sources/git/subprocess.ts';
import { measureObjects } from '../../sources/git-program/run-transfer.ts';
import type { Source } from '../../sources/source.ts';
import { MAX_USAGE_FILE_BYTES } from './usage-file.ts';
import { formatWeek, getFirstRetainedWeek, getWeekStart } from './weeks.ts';

export interface MachineFile {
  path: string;
  oid: string;
  machineId: string;
  week: string;
}

export interface SkippedFile {
  path: string;
  reason: string;
}

/** The branch, in a repository that has its objects. `tip` is empty if the remote has no such branch. */
export interface UsageBranch {
  remote: Remote;
  tip: string;
}

const USAGE_REF = `refs/heads/${USAGE_BRANCH}`;

const MACHINE_PATH = /^(\d{4}-\d\d-\d\d)\/([\w-]{1,64})\.json$/;
const MAX_FILE_COUNT = 20_000;
const MAX_TOTAL_BYTES = 1024 ** 3;
const MAX_PUSH_ATTEMPTS = 30;
const MAX_BACKOFF_MS = 60_000;

/** Fetches the branch of `source` into a temporary repository, and calls `callback`. `syncStore` names the account. */
export async function withUsageBranch<T>(
  source: Source,
  syncStore: string,
  callback: (branch: UsageBranch) => Promise<T>,
): Promise<T> {
  const store = mkdtempSync(join(tmpdir(), 'lessons-usage-'));
  try {
    const { remote, listed } = await connectStore(source, store, syncStore, [USAGE_REF], createNotGitError);
    return await callback({ remote, tip: listed.refs.has(USAGE_REF) ? await fetchTip(remote) : '' });
  } finally {
    rmSync(store, { recursive: true, force: true, maxRetries: 5 });
  }
}

export function createNotGitError(reason: string): LessonsError {
  return new LessonsError('bad-source', reason, {
    hint: "Usage is shared through the registry's git repository. Subscribe to that.",
  });
}

/** Calls `fetch`, and throws once it has added more than the download limit to the repository at `gitDirectory`. */
async function limitDownload<T>(gitDirectory: string, fetch: (checkProgress: () => void) => Promise<T>): Promise<T> {
  const initialBytes = measureObjects(gitDirectory);
  const checkProgress = (): number =>
    checkByteLimit(measureObjects(gitDirectory) - initialBytes, limits.downloadBytes, `The branch ${USAGE_BRANCH} has`);
  const result = await fetch(checkProgress);
  checkProgress();
  return result;
}

async function fetchTip(remote: Remote): Promise<string> {
  await limitDownload(remote.cwd, (checkProgress) =>
    // `--keep` avoids a loose object for each file.
    fetchRemote({ ...remote, checkProgress }, `+${USAGE_REF}:refs/usage`, '--no-auto-gc', '--keep'),
  );
  return runGit(['rev-parse', 'refs/usage'], remote);
}

/** Fetches the branch into the checkout that contains `dir`: from its remote or, if it has none, from itself. */
export async function fetchCheckoutBranch(dir: string): Promise<UsageBranch> {
  const remoteNames = (await tryRunGit(['remote'], { cwd: dir }))?.split('\n');
  if (!remoteNames) throw createNotGitError(`${dir} is not in a git repository, so it has no usage`);
  const remote = { cwd: dir, address: remoteNames.includes('origin') ? 'origin' : remoteNames[0] || '.' };
  const gitDirectory = resolve(dir, await runGit(['rev-parse', '--git-common-dir'], remote));
  const tip = await limitDownload(gitDirectory, (checkProgress) =>
    fetchSideBranch({ ...remote, checkProgress }, USAGE_BRANCH),
  );
  return { remote, tip };
}

/** Returns the latest file of each machine, without reading any. */
export async function listMachineFiles({
  remote,
  tip,
}: UsageBranch): Promise<{ files: MachineFile[]; skipped: SkippedFile[] }> {
  const listing = tip && (await runGit(['ls-tree', '-r', '-z', '--long', '--full-tree', tip], remote));
  const files = new Map<string, MachineFile>();
  const skipped: SkippedFile[] = [];
  let totalBytes = 0;
  for (const [, mode, oid = '', size, path = ''] of listing.matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]*)\0/g)) {
    const [, week = '', machineId] = MACHINE_PATH.exec(path) ?? [];
    if (!machineId || !mode?.startsWith('100')) skipped.push({ path, reason: 'It is not a file named WEEK/ID.json' });
    else if (Number(size) > MAX_USAGE_FILE_BYTES)
      skipped.push({ path, reason: `It is over ${formatBytes(MAX_USAGE_FILE_BYTES)}` });
    else {
      // Git lists the weeks in ascending order.
      files.set(machineId, { path, oid, machineId, week });
      totalBytes += Number(size);
    }
    if (files.size + skipped.length > MAX_FILE_COUNT || totalBytes > MAX_TOTAL_BYTES)
      throw new LessonsError(
        'too-large',
        `The branch ${USAGE_BRANCH} has over ${MAX_FILE_COUNT} files or ${formatBytes(MAX_TOTAL_BYTES)}`,
        {
          hint: 'Delete the branch. Each machine restores its counts when it next shares.',
        },
      );
  }
  return { files: [...files.values()], skipped };
}

/** Replaces the file of `machineId` with `content` at `path`. Returns false if the branch already had just that. */
export async function pushMachineFile(
  branch: UsageBranch,
  machineId: string,
  path: string,
  content: string,
): Promise<boolean> {
  const { remote } = branch;
  let { tip } = branch;
  for (let attempt = 1; ; attempt++) {
    const startedAt = Date.now();
    const others = (await listMachineFiles({ remote, tip })).files.filter((file) => file.machineId !== machineId);
    // Measured from the latest share of another machine, so that a clock that is years ahead deletes nothing.
    const latestShare = others.reduce((latest, { week }) => Math.max(latest, Date.parse(week) || 0), 0);
    const firstWeek = formatWeek(getFirstRetainedWeek(Math.min(startedAt, latestShare)));
    const files = new Map<string, string | Uint8Array>(
      others.filter(({ week }) => week >= firstWeek).map(({ path, oid }) => [path, oid]),
    );
    const commit = await writeRootCommit(remote, {
      message: 'Usage counts [skip ci]',
      time: getWeekStart(startedAt) / 1000,
      files: files.set(path, Buffer.from(content)),
    });
    if (commit === tip) return false;
    try {
      // A signed push would name the user.
      await replaceBranch(remote, USAGE_REF, commit, tip, tip !== '', '--no-signed');
      return true;
    } catch (error) {
      if (hasCode(error, 'unreachable', 'timeout')) throw error;
      // Git reports an outdated lease as "stale info", which saves a request for the tip.
      const lostRace =
        /stale info/.test((error as Error).message) ||
        (!hasCode(error, 'auth') && hasLostRace(error, tip, await getRemoteTip(remote, USAGE_REF)));
      if (!lostRace || attempt === MAX_PUSH_ATTEMPTS) throw createPushError(error, lostRace);
      // An attempt takes longer as more machines compete, so its duration scales the delay.
      await sleep(Math.random() * Math.min(MAX_BACKOFF_MS, (Date.now() - startedAt) * 2 * (attempt + 1)));
      tip = await fetchTip(remote);
    }
  }
}

function createPushError(cause: unknown, lostRace: boolean): LessonsError {
  const hint = lostRace
    ? 'Other machines kept replacing the branch. Try again.'
    : `Sharing needs write access to the repository, with permission to create and force-push the branch ${USAGE_BRANCH}.`;
  return new LessonsError('push-failed', `The usage counts were not shared: ${(cause as Error).message}`, {
    hint,
    cause,
  });
}
