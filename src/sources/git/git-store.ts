// A directory of numbered packs and two records: `state`, and `trees`, a cache of parsed trees. A pack is used only
// after `state` lists it, so an interrupted fetch has no effect.
import { join } from 'node:path';
import { hasCode } from '../../format/errors.ts';
import { GENERATED_BRANCHES } from '../../format/manifest.ts';
import type { Snapshot } from '../../format/snapshot.ts';
import { createFileTooLargeError, createMissingObjectError, createUnknownRefError } from '../errors.ts';
import { pruneDirectory, readRecord, writeRecord } from '../store.ts';
import { createCommitSnapshot, type ReadObject } from './commit-snapshot.ts';
import { type Pack, PackSet } from './pack-set.ts';
import { type GitServer, isCommitId } from './refs.ts';
import { MAX_PACKS, RECENT_COMMIT_COUNT, UPDATE_SIZE_MARGIN_BYTES } from './store-limits.ts';

interface State {
  packs: Pack[];
  /** The commits whose complete trees are in the packs, oldest first. */
  commits: string[];
}

export class GitStore {
  readonly #directory: string;
  readonly #server: GitServer;
  #commits: string[];
  #packs: PackSet;
  #repair: Promise<unknown> | undefined;

  constructor(directory: string, server: GitServer) {
    const state = readRecord<State>(join(directory, 'state'), server.address);
    this.#directory = directory;
    this.#server = server;
    this.#commits = state?.commits ?? [];
    this.#packs = new PackSet(directory, state?.packs ?? []);
  }

  get latestCommit(): string | undefined {
    return this.#commits.at(-1);
  }

  /** Downloads commit `id` unless it is already stored. Returns the full id. */
  async fetchCommit(id: string): Promise<string> {
    return this.#commits.find((commit) => commit.startsWith(id)) ?? this.#download(id, this.#selectBaseCommit());
  }

  createSnapshot(commit: string, subdirectory: string): Promise<Snapshot> {
    const readObject: ReadObject = (oid, type, name) => this.#readObject(commit, oid, type, name);
    return createCommitSnapshot(
      { directory: this.#directory, address: this.#server.address, readObject },
      commit,
      subdirectory,
    );
  }

  /** Returns the base commit for an incremental fetch, or undefined if the update packs are too many or too large. */
  #selectBaseCommit(): string | undefined {
    const [first, ...updates] = this.#packs.list;
    const updateBytes = updates.reduce((sum, pack) => sum + pack.bytes, 0);
    if (!first || updates.length >= MAX_PACKS) return undefined;
    return updateBytes <= first.bytes + UPDATE_SIZE_MARGIN_BYTES ? this.latestCommit : undefined;
  }

  /** If the object is missing or corrupt, downloads `commit` again in full, at most once per instance. */
  async #readObject(commit: string, oid: string, type: string, name: string): Promise<Buffer> {
    const tryRead = async (): Promise<Buffer | undefined> => {
      const packs = this.#packs;
      const bytes = await packs.read(oid, type);
      if (!bytes && (await packs.isOmittedAsOversized(oid))) throw createFileTooLargeError(name);
      return bytes;
    };
    const stored = await tryRead();
    if (stored) return stored;
    this.#repair ??= this.#download(commit, undefined);
    await this.#repair;
    const repaired = await tryRead();
    if (repaired) return repaired;
    throw createMissingObjectError(this.#server.address, type, oid);
  }

  async #download(id: string, base: string | undefined): Promise<string> {
    const { refs } = await this.#server.getAdvertisement();
    const tip = [...refs.values()].find((ref) => ref.commit.startsWith(id));
    const commit = tip?.commit ?? id;
    if (!isCommitId(commit)) return this.#searchHistory(id);
    const packs = base ? this.#packs : new PackSet(this.#directory, []);
    try {
      await packs.download(this.#server, { wants: [tip?.oid ?? commit], base, depth: 1 });
    } catch (error) {
      if (hasCode(error, 'refused') && !tip) return this.#searchHistory(id);
      throw error;
    }
    return this.#saveState(packs, [...(base ? this.#commits : []), commit]);
  }

  /** Downloads history to find `id`. Used for abbreviated ids and for servers that serve only ref tips. */
  async #searchHistory(id: string): Promise<string> {
    const { refs } = await this.#server.getAdvertisement();
    const generatedRefs = GENERATED_BRANCHES.map((branch) => `refs/heads/${branch}`);
    const wants = [...refs]
      .filter(([name]) => /^refs\/(heads|tags)\//.test(name) && !generatedRefs.includes(name))
      .map(([, ref]) => ref.oid);
    // A locked commit is usually recent, and the full history of a large registry may exceed the size limits.
    for (const depth of wants.length > 0 ? [RECENT_COMMIT_COUNT, undefined] : []) {
      const packs = new PackSet(this.#directory, []);
      await packs.download(this.#server, { wants, depth });
      const commit = await packs.findCommit(id);
      if (commit) return this.#saveState(packs, [commit]);
      packs.removeFiles();
    }
    throw createUnknownRefError(id, this.#server.address);
  }

  #saveState(packs: PackSet, commits: string[]): string {
    writeRecord(join(this.#directory, 'state'), this.#server.address, { packs: packs.list, commits } satisfies State);
    pruneDirectory(this.#directory, ['state', 'trees', ...packs.fileNames]);
    this.#packs = packs;
    this.#commits = commits;
    return commits.at(-1) as string;
  }
}
