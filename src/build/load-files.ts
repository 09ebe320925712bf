import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit from 'p-limit';
import { type Diagnostic, isError } from '../format/diagnostic.ts';
import { computeItemDigest, computeSha256 } from '../format/digest.ts';
import { hasCode, LessonsError } from '../format/errors.ts';
import type { ItemFile } from '../format/item.ts';
import type { FoundItem } from '../format/layout.ts';
import { formatBytes, limits } from '../format/limits.ts';
import type { Snapshot } from '../format/snapshot.ts';
import { checkItemPaths } from '../lint/rules/unsafe-path.ts';
import type { IdGroup } from './buckets.ts';

/** The bytes of an item's files. `contents` is empty if `errors` is not. */
interface ReadFiles {
  found: FoundItem;
  contents: Uint8Array[];
  errors: Diagnostic[];
  /** A warning for each unusable file of a skill. `found.files` does not include them. */
  omissions: Diagnostic[];
}

export interface LoadedFiles extends ReadFiles {
  files: ItemFile[];
  digest: string;
}

const READ_CONCURRENCY = 16;
const LFS_REMEDY = 'Commit the file itself, or clone with Git LFS and subscribe to the directory.';

/** Reads items from one snapshot and enforces the size limits. */
export class FileLoader {
  readonly #snapshot: Snapshot;
  readonly #inPlace: boolean;
  readonly #limit = pLimit(READ_CONCURRENCY);
  #totalBytes = 0;

  /** With `inPlace`, the files are never installed, so the path safety and Git LFS checks are skipped. */
  constructor(snapshot: Snapshot, { inPlace = false } = {}) {
    this.#snapshot = snapshot;
    this.#inPlace = inPlace;
  }

  /** Yields each group with its file hashes, in order. */
  load(groups: readonly IdGroup[]): AsyncGenerator<LoadedFiles[]> {
    return mapWithReadAhead(groups, (group) =>
      Promise.all(group.map(async (found) => this.#hashFiles(await this.#readItem(found)))),
    );
  }

  /** Yields each item without hashes, in order. */
  read(items: readonly FoundItem[]): AsyncGenerator<ReadFiles> {
    return mapWithReadAhead(items, (found) => this.#readItem(found));
  }

  async #readItem(found: FoundItem): Promise<ReadFiles> {
    const pathDiagnostics = this.#inPlace ? [] : [...checkItemPaths(found, this.#snapshot)];
    const errors = pathDiagnostics.filter(isError);
    const omissions = new Map(pathDiagnostics.filter((entry) => !isError(entry)).map((entry) => [entry.file, entry]));
    const reportError = (file: string, rule: string, message: string, remedy = getDefaultRemedy(rule)): void => {
      const diagnostic: Diagnostic = { file, line: 1, rule, severity: 'error', message, text: file, remedy };
      // A failed read rejects the item, since a digest must not depend on this machine's permissions.
      const isOmissible = file !== found.main && (rule === 'too-large' || remedy === LFS_REMEDY);
      if (isOmissible) omissions.set(file, { ...diagnostic, severity: 'warning' });
      else if (errors.length === 0) errors.push(diagnostic);
    };
    if (found.files.length > limits.itemFiles)
      reportError(found.main, 'too-large', `The skill has over ${limits.itemFiles} files`);

    let itemSize = 0;
    const read = async (from: string): Promise<Uint8Array> => {
      const { registryBytes } = limits;
      let bytes: Uint8Array = new Uint8Array();
      if (errors.length > 0 || omissions.has(from)) return bytes;
      if (this.#totalBytes > registryBytes)
        throw new LessonsError('registry-too-large', `The registry's items are over ${formatBytes(registryBytes)}`);
      try {
        bytes = await this.#snapshot.read(from);
      } catch (error) {
        if (!hasCode(error, 'too-large', 'bad-file', 'EACCES', 'EPERM', 'ENOENT')) throw error;
        const { message, hint } = error as LessonsError;
        reportError(
          from,
          hasCode(error, 'too-large') ? 'too-large' : 'unreadable',
          message,
          hasCode(error, 'bad-file') ? hint : undefined,
        );
      }
      this.#totalBytes += bytes.length;
      const maxBytes = from === found.main ? limits.markdownBytes : limits.fileBytes;
      if (bytes.length > maxBytes) reportError(from, 'too-large', `The file is over ${formatBytes(maxBytes)}`);
      if (!this.#inPlace && isLfsPointer(bytes))
        reportError(from, 'unreadable', 'The file is in Git LFS, so only its pointer is here', LFS_REMEDY);
      if (!omissions.has(from)) itemSize += bytes.length;
      if (itemSize > limits.itemBytes)
        reportError(found.main, 'too-large', `The skill is over ${formatBytes(limits.itemBytes)}`);
      return bytes;
    };
    const contents = await Promise.all(found.files.map(({ from }) => this.#limit(read, from)));
    if (errors.length > 0) return { found, contents: [], errors, omissions: [] };
    if (omissions.size === 0) return { found, contents, errors, omissions: [] };
    const isKept = found.files.map(({ from }) => !omissions.has(from));
    return {
      found: { ...found, files: found.files.filter((_, index) => isKept[index]) },
      contents: contents.filter((_, index) => isKept[index]),
      errors,
      omissions: found.files.flatMap(({ from }) => omissions.get(from) ?? []),
    };
  }

  #hashFiles({ found, contents, errors, omissions }: ReadFiles): LoadedFiles {
    if (errors.length > 0) return { found, files: [], contents, digest: found.main, errors, omissions };
    const files = found.files.map(({ from, path }, index): ItemFile => {
      const bytes = contents[index] as Uint8Array;
      const executable = this.#snapshot.files.get(from)?.executable ?? false;
      return { path, sha256: computeSha256(bytes), executable, size: bytes.length };
    });
    return { found, files, contents, digest: computeItemDigest(files), errors, omissions };
  }
}

export function getMarkdownBytes({ found, contents }: ReadFiles): Uint8Array | undefined {
  return contents[found.files.findIndex(({ from }) => from === found.main)];
}

function getDefaultRemedy(rule: string): string {
  return rule === 'too-large' ? 'Make it smaller, or keep it outside the registry.' : 'Check its permissions.';
}

function isLfsPointer(bytes: Uint8Array): boolean {
  const pointer = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(ext-.*\r?\n)*oid \w+:\w+\r?\nsize \d+\r?\n$/;
  return bytes.length < 1024 && pointer.test(Buffer.from(bytes).toString());
}

/** Yields `read(input)` for each input. Reads the next batch while the current one is consumed, which bounds memory. */
async function* mapWithReadAhead<Input, Output>(
  inputs: readonly Input[],
  read: (input: Input) => Promise<Output>,
): AsyncGenerator<Output> {
  const readBatch = (start: number): Promise<Output[]> =>
    Promise.all(inputs.slice(start, start + READ_CONCURRENCY).map(read));
  let next = readBatch(0);
  for (let start = 0; start < inputs.length; start += READ_CONCURRENCY) {
    const batch = await next;
    next = readBatch(start + READ_CONCURRENCY);
    // Prevents an unhandled rejection. The error is thrown when this batch is awaited.
    next.catch(() => {});
    await nextTurn();
    yield* batch;
  }
}
