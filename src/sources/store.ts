// The store is a cache. Each record is replaced atomically and has a checksum over its format version, source address
// and content, so a corrupt record, or one from another source or version, is treated as missing.
import { lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { computeSha256 } from '../format/digest.ts';
import { ignoreMissingFile } from '../format/errors.ts';
import { renameWithRetry } from '../home/rename.ts';

const FORMAT_VERSION = 1;

const computeChecksum = (address: string, json: string): string =>
  computeSha256(`${FORMAT_VERSION} ${address} ${json}`);

export function readRecord<T>(file: string, address: string): T | undefined {
  const [storedChecksum, json = ''] = tryReadFile(file)?.toString().split('\n') ?? [];
  return storedChecksum === computeChecksum(address, json) ? JSON.parse(json) : undefined;
}

export function writeRecord(file: string, address: string, value: unknown): void {
  const json = JSON.stringify(value);
  writeStoreFile(file, `${computeChecksum(address, json)}\n${json}`);
}

export function tryReadFile(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch {
    return undefined;
  }
}

export function writeStoreFile(file: string, content: string | Uint8Array): void {
  const writeAtomically = (): void => {
    writeFileSync(`${file}.new`, content);
    renameWithRetry(`${file}.new`, file);
  };
  try {
    writeAtomically();
  } catch {
    // Create the parent directories, and remove any entry of the wrong type at their paths or at `file`.
    for (const directory of [dirname(dirname(file)), dirname(file)]) {
      if (lstatSync(directory, { throwIfNoEntry: false })?.isFile()) rmSync(directory);
      mkdirSync(directory, { recursive: true });
    }
    for (const path of [file, `${file}.new`])
      if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) removeRecursively(path);
    writeAtomically();
  }
}

/** Removes every entry of `directory` whose name is not in `keep`. */
export function pruneDirectory(directory: string, keep: Iterable<string>): void {
  const kept = new Set(keep);
  for (const name of ignoreMissingFile(() => readdirSync(directory)) ?? [])
    if (!kept.has(name)) removeRecursively(join(directory, name));
}

/** The subdirectories of a store, by the transport that writes them. */
const CACHE_DIRECTORIES = { git: ['git', 'index'], gitProgram: ['repository'], build: ['static'], site: ['discovery'] };

/** Removes the caches of every transport except `transport`. */
export function removeOtherCaches(store: string, transport: keyof typeof CACHE_DIRECTORIES): void {
  for (const [other, directories] of Object.entries(CACHE_DIRECTORIES))
    if (other !== transport) for (const directory of directories) removeRecursively(join(store, directory));
}

export function removeRecursively(path: string): void {
  rmSync(path, { recursive: true, force: true });
}
