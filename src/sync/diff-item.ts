import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { compareText, type ItemFile } from '../format/item.ts';
import { limits } from '../format/limits.ts';
import { getInstallDirectory, type ItemVersion } from '../home/installed.ts';
import type { Home } from '../home/paths.ts';
import type { RegistryItem } from '../library/registries/registry.ts';
import { inspectInstallPath } from './inspect.ts';

export interface FileDiff {
  path: string;
  /** How the local file differs from the registry's. An `extra` file was added by the user, and is not an edit. */
  change: 'modified' | 'mode' | 'missing' | 'extra';
  /** A unified diff from the registry's text to the local text. Absent for binary or very large files. */
  patch?: string;
}

const DIFF_TIMEOUT_MS = 3000;

export interface IncomingFileDiff extends Omit<FileDiff, 'change'> {
  change: 'added' | 'modified' | 'mode' | 'removed';
}

/** One version of an item's files. */
interface Side {
  /** The prefix of its paths in a patch. */
  label: string;
  files: Map<string, ItemFile>;
  read(file: ItemFile): Buffer;
}

/** Compares the files on disk with `expected`, as the user's edits. */
export function diffItem(home: Home, expected?: RegistryItem, recorded?: ItemVersion): FileDiff[] {
  const { upstream, local, extras } = openSides(home, expected, recorded);
  const diffs = diffSides({ ...upstream, label: 'registry' }, { ...local, label: 'local' }).map(
    (diff): FileDiff => ({
      ...diff,
      change: diff.change === 'removed' ? 'missing' : diff.change === 'mode' ? 'mode' : 'modified',
    }),
  );
  return [...diffs, ...extras.map((path): FileDiff => ({ path, change: 'extra' }))].sort(comparePaths);
}

/** Compares `expected` with the files on disk, as an update. Each patch leads from the installed text to the incoming. */
export function diffIncomingItem(home: Home, expected?: RegistryItem, recorded?: ItemVersion): IncomingFileDiff[] {
  const { upstream, local } = openSides(home, expected, recorded);
  return diffSides({ ...local, label: 'installed' }, { ...upstream, label: 'incoming' }).sort(comparePaths);
}

const comparePaths = (a: { path: string }, b: { path: string }): number => compareText(a.path, b.path);

function openSides(
  home: Home,
  expected: RegistryItem | undefined,
  recorded: ItemVersion | undefined,
): Record<'upstream' | 'local', Omit<Side, 'label'>> & { extras: string[] } {
  const { files, extras } = inspectInstallPath(home, expected, recorded);
  const directory = join(home.dir, getInstallDirectory((expected ?? recorded) as ItemVersion));
  return {
    upstream: {
      files: new Map(expected?.files.map((file) => [file.path, file])),
      read: (file) => expected?.bucket.readContent(expected, file) ?? Buffer.alloc(0),
    },
    local: { files, read: ({ path }) => readFileSync(join(directory, path)) },
    extras,
  };
}

function diffSides(from: Side, to: Side): IncomingFileDiff[] {
  return [...new Set([...from.files.keys(), ...to.files.keys()])].flatMap((path): IncomingFileDiff[] => {
    const [before, after] = [from.files.get(path), to.files.get(path)];
    if (before?.sha256 === after?.sha256)
      return before?.executable === after?.executable ? [] : [{ path, change: 'mode' }];
    const change = !before ? 'added' : after ? 'modified' : 'removed';
    if (Math.max(before?.size ?? 0, after?.size ?? 0) > limits.markdownBytes) return [{ path, change }];
    const contents = [before && from.read(before), after && to.read(after)];
    if (contents.some((bytes) => bytes && (!isUtf8(bytes) || bytes.includes(0)))) return [{ path, change }];
    const [oldText = '', newText = ''] = contents.map((bytes) => bytes?.toString());
    const [oldName, newName] = [`${from.label}/${path}`, `${to.label}/${path}`];
    const options = { context: 3, timeout: DIFF_TIMEOUT_MS, headerOptions: FILE_HEADERS_ONLY };
    return [
      { path, change, patch: createTwoFilesPatch(oldName, newName, oldText, newText, undefined, undefined, options) },
    ];
  });
}
