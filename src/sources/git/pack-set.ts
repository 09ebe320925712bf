import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expandOid, indexPack, readObject } from 'isomorphic-git';
import { hasCode, ignoreMissingFile } from '../../format/errors.ts';
import { removeRecursively, tryReadFile, writeStoreFile } from '../store.ts';
import { InflateCache, MAX_CACHE_BYTES } from './inflate.ts';
import { computeObjectId, matchesObjectId } from './objects.ts';
import type { GitServer } from './refs.ts';
import { type OpenRepository, type PackRequest, requestPack } from './request-pack.ts';
import { validatePack } from './validate-pack.ts';

export interface Pack {
  name: string;
  bytes: number;
  /** True if objects over the file size limit were removed from the pack. */
  isTrimmed: boolean;
}

const GITDIR = '/store';

export class PackSet {
  /** Oldest first. An update contains deltas against older packs, so any other lookup order could loop forever. */
  readonly list: Pack[];
  readonly #directory: string;
  readonly #openRepository: OpenRepository;
  readonly #repository: ReturnType<OpenRepository>;
  #inflateCache: InflateCache | undefined;
  /** The first objects of the latest download, by type and computed id. They share their bytes with `#inflateCache`. */
  #downloadedObjects = new Map<string, Buffer>();

  constructor(directory: string, list: Pack[]) {
    this.#directory = directory;
    this.list = list;
    this.#openRepository = createVirtualRepository(directory, () => this.fileNames);
    this.#repository = this.#openRepository();
  }

  get fileNames(): string[] {
    return this.list.flatMap(({ name }) => [`${name}.pack`, `${name}.idx`]);
  }

  /** Returns undefined if the object is missing or corrupt. Verifies the hash, since isomorphic-git does not. */
  async read(oid: string, type: string): Promise<Buffer | undefined> {
    const downloaded = this.#downloadedObjects.get(`${type} ${oid}`);
    if (downloaded) return downloaded;
    const found = await readObject({ ...this.#repository, oid, format: 'content' }).catch(() => undefined);
    const bytes = found?.object as Buffer | undefined;
    return bytes && matchesObjectId(oid, type, bytes) ? bytes : undefined;
  }

  /** Decidable only after a full download: an update may also omit a small delta against an oversized object. */
  async isOmittedAsOversized(oid: string): Promise<boolean> {
    if (this.list.length !== 1 || !this.list[0]?.isTrimmed) return false;
    return hasCode(await readObject({ ...this.#repository, oid }).catch((error) => error), 'NotFoundError');
  }

  async findCommit(abbreviation: string): Promise<string | undefined> {
    const oid = await expandOid({ ...this.#repository, oid: abbreviation }).catch(() => undefined);
    return oid && (await this.read(oid, 'commit')) && oid;
  }

  removeFiles(): void {
    for (const name of this.fileNames) removeRecursively(join(this.#directory, name));
  }

  async download(server: GitServer, request: PackRequest): Promise<void> {
    const received = await requestPack(server, this.#openRepository, request);
    this.#inflateCache = new InflateCache();
    const objects = new Map<string, Buffer>();
    let objectBytes = 0;
    const pack = await validatePack(received, this.#inflateCache, (type, bytes) => {
      objectBytes += bytes.length;
      if (objectBytes <= MAX_CACHE_BYTES) objects.set(`${type} ${computeObjectId(type, bytes)}`, bytes);
    });
    const name = this.#getNextName();
    const filepath = `${name}.pack`;
    const saveFile = (file: string, bytes: Buffer): void => writeStoreFile(join(this.#directory, file), bytes);
    const repository = this.#openRepository({ [filepath]: pack }, saveFile);
    await indexPack({ ...repository, dir: repository.gitdir, filepath });
    saveFile(filepath, pack);
    this.list.push({ name, bytes: pack.length, isTrimmed: pack !== received });
    this.#downloadedObjects = objects;
  }

  #getNextName(): string {
    const names = [...(ignoreMissingFile(() => readdirSync(this.#directory)) ?? []), ...this.fileNames];
    const last = Math.max(0, ...names.map((name) => Number(/^\d{9}(?=\.)/.exec(name) ?? 0)));
    return String(last + 1).padStart(9, '0');
  }
}

/** Presents the packs in `directory` to isomorphic-git as a repository without refs or loose objects. */
function createVirtualRepository(directory: string, listFileNames: () => string[]): OpenRepository {
  const cache = {};
  const noop = async (): Promise<void> => {};
  const stat = async (path: string): Promise<unknown> => {
    if (path === GITDIR || path.endsWith('.idx')) return { isDirectory: () => true, isFile: () => false };
    throw Object.assign(new Error(`No such file: ${path}`), { code: 'ENOENT' });
  };
  return (files, onWrite) => {
    const promises = {
      readFile: async (path = '') =>
        files?.[basename(path)] ??
        (/\.(pack|idx)$/.test(path) ? tryReadFile(join(directory, basename(path))) : undefined),
      writeFile: async (path: string, bytes: Buffer) => onWrite?.(basename(path), bytes),
      readdir: async (path: string) => (path.endsWith('/objects/pack') ? listFileNames() : []),
      ...{ stat, lstat: stat, mkdir: noop, rmdir: noop, unlink: noop, readlink: noop, symlink: noop },
    };
    return { fs: { promises }, gitdir: GITDIR, cache };
  };
}
