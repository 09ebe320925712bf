import { join } from 'node:path';
import { type Discovery, discoverItems } from '../../format/discovery/discover.ts';
import type { HeaderCache } from '../../format/discovery/types.ts';
import type { Snapshot } from '../../format/snapshot.ts';
import { getInstalledFilePath } from '../../home/installed.ts';
import { type Home, isInside, resolveRealPath } from '../../home/paths.ts';
import { getLocalDirectory, type Source } from '../../sources/source.ts';
import { loadInstallRecord } from '../../store/install-record.ts';

/** Excludes the copies that sync installed, if the source directory contains `home`. Each sync would copy them again. */
export function discoverSourceItems(
  snapshot: Snapshot,
  source: Source | undefined,
  home: Home,
  headerCache: HeaderCache | undefined,
): Promise<Discovery> {
  return discoverItems(excludeInstalledCopies(snapshot, source, home), headerCache);
}

function excludeInstalledCopies(snapshot: Snapshot, source: Source | undefined, home: Home): Snapshot {
  const directory = source && getLocalDirectory(source);
  if (!directory) return snapshot;
  const root = resolveRealPath(join(directory, source.path ?? ''));
  if (!['lessons', 'skills'].some((name) => isInside(resolveRealPath(join(home.dir, name)), root))) return snapshot;
  const { items, pending } = loadInstallRecord(home);
  const installedItems = [...items.values(), ...pending.values()].filter(({ adopted }) => !adopted);
  const copies = new Set(
    installedItems.flatMap((item) =>
      item.files.map(({ path }) => resolveRealPath(getInstalledFilePath(home.dir, item, path))),
    ),
  );
  return { ...snapshot, files: new Map([...snapshot.files].filter(([path]) => !copies.has(join(root, path)))) };
}
