import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { LessonsError } from '../../format/errors.ts';
import { limits } from '../../format/limits.ts';
import { INDEX_BRANCH, MANIFEST_FILE } from '../../format/manifest.ts';
import type { Snapshot } from '../../format/snapshot.ts';
import {
  createEmptyRepositoryError,
  createNoDirectoryError,
  createSizeLimitError,
  createUnknownRefError,
} from '../errors.ts';
import { parseAdvertisement, splitTreePath } from '../git/refs.ts';
import { isBareRepository, runGit } from '../git/subprocess.ts';
import { loadPublishedSegments } from '../published-index.ts';
import { type FetchOptions, type FetchResult, joinPath, type Source, stripGitSuffix } from '../source.ts';
import { openBuild } from '../static/open-build.ts';
import { createRootTreeSnapshot, createTreeSnapshot, createWorkingSnapshot, findCommit } from './checkout.ts';
import { isBuildDirectory } from './directory-snapshot.ts';

/** Reads a directory or a file:// URL in place, without using the store. */
export async function fetchLocal(rawSource: Source, options: FetchOptions): Promise<FetchResult> {
  const source = await resolveLocalSource(rawSource);
  const { address, path = '' } = source;
  const directory = join(address, path);
  if (!source.ref && isBuildDirectory(directory)) return openLocalBuild(directory, options);
  const commit = await resolveCommit(source, options);
  if (commit !== undefined && commit === options.known) return 'unchanged';
  if (commit === undefined) assertDirectoryExists(directory);
  const snapshot = commit
    ? selectSubdirectory(await createTreeSnapshot(address, commit), path)
    : await createWorkingSnapshot(directory);
  return {
    revision: commit,
    snapshot,
    prebuilt: () => loadPublishedSegments(() => readIndexBranch(address)),
    close() {},
  };
}

/** Adds an omitted `.git` suffix, as git does, and splits a tree URL that `insteadOf` rewrote to a local path. */
async function resolveLocalSource(source: Source): Promise<Source> {
  const suffixed = `${source.address}.git`;
  const address =
    source.kind === 'file' && !existsSync(source.address) && existsSync(suffixed) ? suffixed : source.address;
  assertDirectoryExists(address);
  if (!source.tree) return { ...source, address };
  const refs = Buffer.from(await runGit(['for-each-ref', '--format=%(objectname) %(refname)'], { cwd: address }));
  const { ref, folder } = splitTreePath(parseAdvertisement(refs), source.tree);
  return { ...source, address, ref: source.ref ?? ref, path: joinPath(folder, source.path) };
}

/** Returns the commit to read, or undefined to read the working tree. */
async function resolveCommit(source: Source, { commit }: FetchOptions): Promise<string | undefined> {
  const { kind, address, ref } = source;
  const isRepository = isBareRepository(address) || (kind === 'file' && existsSync(join(address, '.git')));
  if (!ref && !isRepository) return commit && (await findCommit(address, commit)) && commit;
  const requestedRef = commit ?? ref;
  // HEAD of a new bare repository often points to a branch that was never pushed.
  const found = await findCommit(address, ...(requestedRef ? [requestedRef] : ['HEAD', 'main', 'master']));
  if (found) return found;
  // Throws a more specific error if git is not installed or rejects the repository.
  await runGit(['rev-parse', '--git-dir'], { cwd: address });
  throw requestedRef ? createUnknownRefError(requestedRef, address) : createEmptyRepositoryError(address);
}

function assertDirectoryExists(directory: string): void {
  if (existsSync(directory) && statSync(directory).isDirectory()) return;
  throw new LessonsError('not-found', `No directory ${directory}`, { hint: 'Check the source and --path.' });
}

function selectSubdirectory(snapshot: Snapshot, subdirectory: string): Snapshot {
  const location = stripGitSuffix(snapshot.location);
  if (!subdirectory) return { ...snapshot, location };
  const prefix = `${subdirectory}/`;
  const entries = [...snapshot.files].filter(([path]) => path.startsWith(prefix));
  if (entries.length === 0) throw createNoDirectoryError(subdirectory, snapshot.location);
  return {
    commit: snapshot.commit,
    location: `${location}/${subdirectory}`,
    files: new Map(entries.map(([path, file]) => [path.slice(prefix.length), file])),
    read: (path) => snapshot.read(prefix + path),
    enclosing: { subdirectory, load: async () => snapshot },
  };
}

async function readIndexBranch(directory: string): Promise<Snapshot | undefined> {
  const commit = await findCommit(directory, INDEX_BRANCH, `origin/${INDEX_BRANCH}`);
  return commit ? createRootTreeSnapshot(directory, commit) : undefined;
}

function openLocalBuild(origin: string, { known }: FetchOptions): FetchResult {
  const readFile = (path: string, maxBytes: number): Uint8Array => {
    const file = join(origin, path);
    const stats = statSync(file);
    if (stats.isFile() && stats.size <= maxBytes) return readFileSync(file);
    throw createSizeLimitError(`${file} is not a file of at most ${maxBytes} bytes`);
  };
  const manifest = readFile(MANIFEST_FILE, limits.manifestBytes);
  return openBuild({ origin, manifest, read: async (path) => readFile(path, limits.fileBytes) }, known);
}
