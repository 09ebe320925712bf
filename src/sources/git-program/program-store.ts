import { join } from 'node:path';
import { hasCode } from '../../format/errors.ts';
import { limits } from '../../format/limits.ts';
import { GENERATED_BRANCHES, INDEX_BRANCH } from '../../format/manifest.ts';
import type { Snapshot } from '../../format/snapshot.ts';
import type { Connection } from '../connection.ts';
import { createBlobReader } from '../directory/blob-reader.ts';
import { findCommit } from '../directory/checkout.ts';
import {
  createFileTooLargeError,
  createMissingObjectError,
  createOfflineError,
  createUnknownRefError,
} from '../errors.ts';
import { createCommitSnapshot, type ReadObject } from '../git/commit-snapshot.ts';
import { matchesObjectId } from '../git/objects.ts';
import { type Advertisement, isCommitId, parseAdvertisement } from '../git/refs.ts';
import { RECENT_COMMIT_COUNT } from '../git/store-limits.ts';
import type { FetchOptions } from '../source.ts';
import { BareRepository } from './bare-repository.ts';
import { ProgramRemote } from './remote.ts';

const FETCH_COMMAND = ['fetch', '--progress', '--no-tags', '--no-recurse-submodules'];
const TIP_REF = 'refs/fetched/tip';
const INDEX_REF = 'refs/fetched/index';
// A glob matches nothing, instead of failing, if the branch does not exist.
const INDEX_REFSPEC = `+refs/heads/${INDEX_BRANCH}*:${INDEX_REF}*`;
const FULL_DEPTH = 2 ** 31 - 1;

/** Downloads and reads the commits of one remote repository with the git executable. */
export class ProgramStore {
  readonly #address: string;
  readonly #repository: BareRepository;
  readonly #remote: ProgramRemote | undefined;
  #readBlob: ReturnType<typeof createBlobReader>;
  #advertisement: Promise<Advertisement> | undefined;
  #repair: Promise<unknown> | undefined;
  /** If true, the index branch is downloaded on the same connection as the commit. */
  #includesIndex: boolean;
  #isIndexCurrent: boolean;
  #supportsShallow = true;

  constructor(address: string, connection: Connection, { store, offline, expectsPrebuilt }: FetchOptions) {
    const directory = join(store, 'repository');
    this.#address = address;
    this.#repository = new BareRepository(directory, address);
    this.#remote = offline ? undefined : new ProgramRemote(address, directory, connection);
    this.#readBlob = createBlobReader(directory);
    this.#includesIndex = expectsPrebuilt ?? false;
    this.#isIndexCurrent = offline ?? false;
  }

  getAdvertisement(): Promise<Advertisement> {
    this.#advertisement ??= this.#run(['ls-remote']).then(parseAdvertisement);
    return this.#advertisement;
  }

  /** Downloads the commit that the remote's `ref` points to, on one connection. Undefined if there is no such ref. */
  async fetchRef(ref: string): Promise<string | undefined> {
    try {
      await this.#fetch([`+${ref}:${TIP_REF}`], 1);
    } catch (error) {
      if (hasCode(error, 'unknown-ref')) return undefined;
      throw error;
    }
    const { directory, state } = this.#repository;
    const oid = this.#repository.readRef(TIP_REF) ?? '';
    if (oid === state.commits.at(-1)) return oid;
    // Any ref but HEAD may point to an annotated tag.
    const commit = ref === 'HEAD' ? oid : await findCommit(directory, oid);
    if (commit) await this.#repository.addCommit(commit);
    return commit;
  }

  /** Downloads commit `id` unless it is already stored. Returns the full id. */
  async fetchCommit(id: string): Promise<string> {
    const stored = this.#repository.state.commits.find((commit) => commit.startsWith(id));
    if (stored) return stored;
    if (!/^[0-9a-f]+$/.test(id)) throw createUnknownRefError(id, this.#address);
    if (id.length === 64 && !this.#repository.state.isSha256 && this.#remote) this.#clear(true);
    return (isCommitId(id) && (await this.fetchRef(id))) || this.#searchHistory(id);
  }

  async fetchIndexBranch(): Promise<Snapshot | undefined> {
    if (!this.#isIndexCurrent) {
      this.#includesIndex = true;
      await this.#fetchOnce([], 1);
    }
    const { indexCommit } = this.#repository.state;
    if (!indexCommit) return undefined;
    // No repair, because the commit's snapshot is being read. The caller builds any segment that is unreadable.
    const readObject: ReadObject = async (oid, type, name) =>
      (await this.#tryReadObject(oid, type, name)) ??
      Promise.reject(createMissingObjectError(this.#address, type, oid));
    const directory = join(this.#repository.directory, 'index-branch');
    return createCommitSnapshot({ directory, address: this.#address, readObject }, indexCommit, '');
  }

  /** If an object is missing or corrupt, downloads `commit` again in full, at most once per instance. */
  createSnapshot(commit: string, subdirectory: string): Promise<Snapshot> {
    const readObject: ReadObject = async (oid, type, name) => {
      const stored = await this.#tryReadObject(oid, type, name);
      if (stored) return stored;
      if (!this.#remote) throw createOfflineError(`${name} of ${this.#address}`);
      if (!this.#repair) this.#clear();
      this.#repair ??= this.fetchCommit(commit).then(() => this.#restartReader());
      await this.#repair;
      return (
        (await this.#tryReadObject(oid, type, name)) ??
        Promise.reject(createMissingObjectError(this.#address, type, oid))
      );
    };
    return createCommitSnapshot(
      { directory: this.#repository.directory, address: this.#address, readObject },
      commit,
      subdirectory,
    );
  }

  async #tryReadObject(oid: string, type: string, name: string): Promise<Buffer | undefined> {
    const bytes = (await this.#readBlob(oid).catch(() => undefined)) as Buffer | undefined;
    if (bytes && bytes.length > limits.fileBytes) throw createFileTooLargeError(name);
    return bytes && matchesObjectId(oid, type, bytes) ? bytes : undefined;
  }

  /** Downloads history to find `id`. Used for abbreviated ids and for servers that serve only ref tips. */
  async #searchHistory(id: string): Promise<string> {
    const exclusions = GENERATED_BRANCHES.map((branch) => `^refs/heads/${branch}`);
    const refspecs = ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*', ...exclusions];
    // The full history of a large registry may exceed the size limits.
    for (const depth of [RECENT_COMMIT_COUNT, FULL_DEPTH]) {
      await this.#fetch(refspecs, depth);
      const commit = await findCommit(this.#repository.directory, id);
      if (!commit?.startsWith(id)) continue;
      await this.#repository.addCommit(commit);
      return commit;
    }
    throw createUnknownRefError(id, this.#address);
  }

  /** Retries with each adjustment that the error calls for, at most once per adjustment. */
  async #fetch(refspecs: string[], depth: number): Promise<void> {
    let hasSwitchedFormat = false;
    for (;;) {
      try {
        return await this.#fetchOnce(refspecs, depth);
      } catch (error) {
        const { commits, isSha256 } = this.#repository.state;
        const isUnsupported = hasCode(error, 'unsupported');
        if (isUnsupported && this.#supportsShallow && /support shallow/.test((error as Error).message)) {
          this.#supportsShallow = false;
        } else if (isUnsupported && !hasSwitchedFormat) {
          hasSwitchedFormat = true;
          this.#clear(!isSha256);
        } else if (hasCode(error, 'git-failed') && commits.length > 0) {
          // Git's error may come from a corrupt cache.
          this.#clear();
        } else if (hasCode(error, 'too-large', 'git-failed', 'server-error') && this.#includesIndex) {
          // The index branch is optional.
          this.#includesIndex = false;
          this.#isIndexCurrent = true;
          this.#clear();
        } else {
          // Objects over a limit must not stay in the cache, where the next fetch would accept them.
          if (hasCode(error, 'too-large')) this.#clear();
          throw error;
        }
      }
    }
  }

  async #fetchOnce(refspecs: string[], depth: number): Promise<void> {
    const args = [...FETCH_COMMAND, ...(this.#supportsShallow ? [`--depth=${depth}`] : [])];
    await this.#run(args, this.#includesIndex ? [...refspecs, INDEX_REFSPEC] : refspecs);
    if (!this.#includesIndex) return;
    this.#includesIndex = false;
    this.#isIndexCurrent = true;
    this.#repository.state.indexCommit = this.#repository.readRef(INDEX_REF);
    this.#repository.saveState();
  }

  async #run(args: string[], refs?: string[]): Promise<Buffer> {
    if (!this.#remote) throw createOfflineError(`The requested content of ${this.#address}`);
    return this.#remote.run(args, refs);
  }

  #clear(isSha256?: boolean): void {
    this.#repository.clear(isSha256);
    this.#restartReader();
  }

  /** A running `git cat-file` keeps the packs that it has opened. */
  #restartReader(): void {
    this.#readBlob = createBlobReader(this.#repository.directory);
  }
}
