// Comparing and merging versions of one item.

import { diff3Merge } from 'node-diff3';
import { computeItemDigest, computeSha256 } from '../format/digest.ts';
import type { ItemFile } from '../format/item.ts';
import { SKILL_FILE } from '../format/layout.ts';
import { isText } from '../lint/review/review-rule.ts';
import type { ItemFiles } from './records.ts';

type File = ReturnType<ItemFiles['get']>;

export interface MergeResult {
  files: ItemFiles;
  /** Paths with conflicting changes. If there are any, `files` is incomplete. */
  conflicts: string[];
}

// The merge takes quadratic time over repeated lines.
const MAX_MERGE_LINES = 20_000;

export function describeFiles(files: ItemFiles): ItemFile[] {
  return [...files].map(([path, { bytes, executable }]) => ({
    path,
    sha256: computeSha256(bytes),
    executable,
    size: bytes.length,
  }));
}

export const computeFilesDigest = (files: ItemFiles): string => computeItemDigest(describeFiles(files));

export const getMainContent = (files: ItemFiles): File => files.get('') ?? files.get(SKILL_FILE);

/** Returns a key that is equal for equal contents, regardless of order and paths. */
export const joinHashes = (files: readonly ItemFile[]): string => String(files.map(({ sha256 }) => sha256).sort());

export function listChangedPaths(a: ItemFiles, b: ItemFiles): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((path) => !isSameFile(a.get(path), b.get(path)));
}

export const areFilesEqual = (a: ItemFiles, b: ItemFiles): boolean => listChangedPaths(a, b).length === 0;

function isSameFile(a: File, b: File): boolean {
  return a && b ? a.executable === b.executable && a.bytes.equals(b.bytes) : a === b;
}

/** Applies what `ours` changed in `base` to `theirs`. */
export function mergeFiles(base: ItemFiles, ours: ItemFiles, theirs: ItemFiles): MergeResult {
  const merged: MergeResult = { files: new Map(theirs), conflicts: [] };
  for (const path of listChangedPaths(base, ours)) {
    const [baseFile, ourFile, theirFile] = [base.get(path), ours.get(path), theirs.get(path)];
    if (isSameFile(ourFile, theirFile)) continue;
    const file = isSameFile(baseFile, theirFile)
      ? ourFile
      : baseFile && ourFile && theirFile && mergeFile(baseFile, ourFile, theirFile);
    if (file) merged.files.set(path, file);
    else if (isSameFile(baseFile, theirFile)) merged.files.delete(path);
    else merged.conflicts.push(path);
  }
  return merged;
}

/** True if `files` contains every change between `from` and `to`. */
export function containsChange(files: ItemFiles, from: ItemFiles, to: ItemFiles): boolean {
  const merged = mergeFiles(from, to, files);
  return merged.conflicts.length === 0 && areFilesEqual(merged.files, files);
}

function mergeFile(base: NonNullable<File>, ours: NonNullable<File>, theirs: NonNullable<File>): File {
  const executable = ours.executable === base.executable ? theirs.executable : ours.executable;
  const versions = [ours.bytes, base.bytes, theirs.bytes];
  if (!versions.every(isText)) return undefined;
  const [ourFile = [], baseFile = [], theirFile = []] = versions.map((bytes) => bytes.toString().split('\n'));
  if (Math.max(ourFile.length, baseFile.length, theirFile.length) > MAX_MERGE_LINES) return undefined;
  const regions = diff3Merge(ourFile, baseFile, theirFile, { excludeFalseConflicts: true });
  if (regions.some(({ conflict }) => conflict)) return undefined;
  return { bytes: Buffer.from(regions.flatMap(({ ok }) => ok ?? []).join('\n')), executable };
}
