// A private bare clone of a registry's source. The user's own repositories are never checked out or changed.

import { existsSync, rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import { type Discovery, discoverItems } from '../format/discovery/discover.ts';
import { hasCode, LessonsError } from '../format/errors.ts';
import type { Snapshot } from '../format/snapshot.ts';
import { fetchRemote, type Remote, type RemoteRefs } from '../publish/remote-git.ts';
import { connectStore } from '../publish/remote-store.ts';
import { createBlobReader } from '../sources/directory/blob-reader.ts';
import { createTreeSnapshot } from '../sources/directory/checkout.ts';
import { createEmptyRepositoryError } from '../sources/errors.ts';
import { splitTreePath } from '../sources/git/refs.ts';
import { runGit, tryRunGit } from '../sources/git/subprocess.ts';
import { type Source, stripGitSuffix } from '../sources/source.ts';
import { listChangedPaths } from './files.ts';
import { type ItemListing, listItemTree, resolveChangedPath } from './item-tree.ts';
import type { ItemFiles } from './records.ts';

/** The number of commits searched for a version of one item. */
const MAX_HISTORY_COMMITS = 500;

export class Upstream {
  readonly #readBlob: (oid: string) => Promise<Uint8Array>;
  readonly #listings: Record<string, Promise<ItemListing>> = {};
  #tipSnapshot: Promise<Snapshot> | undefined;
  #tipDiscovery: Promise<Discovery> | undefined;

  private constructor(
    readonly remote: Required<Remote>,
    /** `remote.address` after the user's `insteadOf` rules. */
    readonly reached: Source,
    /** The credential helper account that `sync` uses. */
    readonly username: string | undefined,
    /** The branch that pull requests go to, and its tip. */
    readonly branch: string,
    readonly tip: string,
    /** The registry's directory in the repository. */
    readonly directory: string,
  ) {
    this.#readBlob = createBlobReader(remote.cwd);
  }

  /** Fetches the registry and calls `callback`. If git fails in an existing store, recreates it and calls again. */
  static async use<T>(
    source: Source,
    stateDirectory: string,
    callback: (upstream: Upstream) => Promise<T>,
  ): Promise<T> {
    const store = join(stateDirectory, 'proposals.git');
    const isReused = existsSync(store);
    try {
      return await callback(await Upstream.#fetch(source, store, join(stateDirectory, 'store')));
    } catch (error) {
      if (!isReused || !hasCode(error, 'git-failed')) throw error;
      rmSync(store, { recursive: true, force: true, maxRetries: 5 });
      return Upstream.use(source, stateDirectory, callback);
    }
  }

  static async #fetch(source: Source, store: string, syncStore: string): Promise<Upstream> {
    const patterns = ['refs/heads/*', 'refs/tags/*'];
    const { remote, reached, username, listed, prefix } = await connectStore(
      source,
      store,
      syncStore,
      patterns,
      createNotProposableError,
    );
    const { branch, directory } = chooseBranch(source, listed);
    const tip = await fetchBranch(remote, branch, 'refs/upstream');
    return new Upstream(remote, reached, username, branch, tip, posix.join(prefix, directory, source.path ?? '', '.'));
  }

  git(args: string[], input?: string | Uint8Array, env?: NodeJS.ProcessEnv): Promise<string> {
    return runGit(args, { ...this.remote, input, env: { ...this.remote.env, GIT_LITERAL_PATHSPECS: '1', ...env } });
  }

  /** Returns the remote of `fork`, addressed in the same form as the registry, or else that of the registry. */
  getRemote(fork: string | undefined): Remote {
    if (!fork) return this.remote;
    return { ...this.remote, address: this.reached.address.replace(/[^/:]+\/[^/]+$/, () => `${fork}.git`) };
  }

  /** Undefined if the branch, or its fork, is gone. */
  async fetchProposed(fork: string | undefined, branch: string): Promise<string | undefined> {
    try {
      return await fetchBranch(this.getRemote(fork), branch, 'refs/proposed');
    } catch (error) {
      if (hasCode(error, 'git-failed') && /couldn't find remote ref|not found/i.test((error as Error).message))
        return undefined;
      throw error;
    }
  }

  /** The registry at the tip. */
  getTipSnapshot(): Promise<Snapshot> {
    this.#tipSnapshot ??= this.readSnapshot(this.tip);
    return this.#tipSnapshot;
  }

  discoverTipItems(): Promise<Discovery> {
    this.#tipDiscovery ??= this.getTipSnapshot().then(discoverItems);
    return this.#tipDiscovery;
  }

  /** The registry in a commit or a tree. */
  async readSnapshot(tree: string): Promise<Snapshot> {
    const snapshot = await createTreeSnapshot(this.remote.cwd, `${tree}:${this.directory.replace(/^\.$/, '')}`);
    const name = stripGitSuffix(this.remote.address).replace(/^.*[/\\:]/, '');
    return { ...snapshot, commit: null, location: posix.join(name, this.directory) };
  }

  /** Returns the item at `root`, its file or directory in the repository. A `skill.md` is keyed as `SKILL.md`. */
  async readFiles(commit: string, root: string): Promise<ItemFiles> {
    const files: ItemFiles = new Map();
    for (const [name, { oid, executable }] of (await this.#listTree(commit, root)).files)
      files.set(name, { bytes: Buffer.from(await this.#readBlob(oid)), executable });
    return files;
  }

  /** Returns `root`, and the paths outside it that the item's files link to. */
  async listItemPaths(commit: string, root: string): Promise<string[]> {
    const paths = [...(await this.#listTree(commit, root)).files.values()].map(({ path }) => path);
    return [root, ...paths.filter((path) => root !== '.' && path !== root && !path.startsWith(`${root}/`))];
  }

  /** Writes the tree of `commit` with the item at `root` changed from `before` to `after`, and returns its id. */
  async writeTree(commit: string, root: string, before: ItemFiles, after: ItemFiles): Promise<string> {
    const listing = await this.#listTree(commit, root);
    const objects = new Map<string, string>();
    for (const name of listChangedPaths(before, after)) {
      const file = after.get(name);
      const oid = file && (await this.git(['hash-object', '-w', '--no-filters', '--stdin'], file.bytes));
      const object = oid ? `${file.executable ? 100755 : 100644} ${oid}` : `0 ${'0'.repeat(commit.length)}`;
      const path = resolveChangedPath(listing, root, name, !file);
      if ((objects.get(path) ?? object) !== object)
        throw new LessonsError('conflict', `${name} and another changed file are both ${path} in the registry`, {
          hint: 'Nothing was sent. They are linked there, so change only one of them.',
        });
      objects.set(path, object);
    }
    const env = { GIT_INDEX_FILE: join(this.remote.cwd, 'proposal-index') };
    await this.git(['read-tree', commit], '', env);
    const entries = [...objects].map(([path, object]) => `${object}\t${path}\0`);
    await this.git(['update-index', '-z', '--index-info'], entries.join(''), env);
    return this.git(['write-tree'], '', env);
  }

  #listTree(commit: string, root: string): Promise<ItemListing> {
    const key = `${commit}:${root}`;
    const listPath = (path: string): Promise<string> => this.git(['ls-tree', '-r', '-z', commit, '--', path]);
    this.#listings[key] ??= listItemTree(root, listPath, this.#readBlob);
    return this.#listings[key];
  }

  /** Whether any file of the registry has these bytes. */
  async hasContent(bytes: Uint8Array): Promise<boolean> {
    const oid = await this.git(['hash-object', '--no-filters', '--stdin'], bytes);
    return [...(await this.getTipSnapshot()).files.values()].some(({ version }) => version === oid);
  }

  /** The versions that an item has had, newest first. With `since`, only those after that commit. */
  async *readHistory(root: string, since?: string): AsyncGenerator<ItemFiles> {
    const range = [this.tip, ...(since ? [`^${since}`] : [])];
    const options = ['--full-history', '--ignore-missing', `--max-count=${MAX_HISTORY_COMMITS}`];
    const paths = await this.listItemPaths(this.tip, root);
    for (const commit of (await this.git(['rev-list', ...options, ...range, '--', ...paths])).split('\n'))
      if (commit) yield await this.readFiles(commit, root);
  }

  /** Returns the merge base of the tip and `commit`. */
  findMergeBase(commit: string): Promise<string | undefined> {
    return tryRunGit(['merge-base', this.tip, commit], this.remote);
  }
}

export function createNotProposableError(reason: string): LessonsError {
  return new LessonsError('not-proposable', reason, {
    hint: "Subscribe to the registry's git repository, or make one with `lessons init`.",
  });
}

/** A subscription to a branch proposes to that branch; one to a tag or a commit, to the default branch. */
function chooseBranch({ address, ref, tree }: Source, listed: RemoteRefs): { branch: string; directory: string } {
  const refs = new Map([...listed.refs].map(([name, oid]) => [name, { oid, commit: oid }]));
  const inUrl = tree ? splitTreePath({ refs, capabilities: [] }, tree) : undefined;
  const refName = ref ?? inUrl?.ref;
  const branch = refName && refs.has(`refs/heads/${refName}`) ? refName : listed.defaultBranch;
  if (!branch) throw createEmptyRepositoryError(address);
  return { branch, directory: inUrl?.folder ?? '' };
}

async function fetchBranch(remote: Remote, branch: string, ref: string): Promise<string> {
  await fetchRemote(remote, `+refs/heads/${branch}:${ref}`);
  return runGit(['rev-parse', ref], remote);
}
