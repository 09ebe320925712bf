// Records that a sync left nothing to do. While its inputs are unchanged, the next sync parses and plans no item. It
// still fetches the sources and their revocations, and stats every installed file.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { computeSha256 } from '../format/digest.ts';
import { ignoreMissingFile } from '../format/errors.ts';
import { SKILL_FILE } from '../format/layout.ts';
import { getHeldFile } from '../home/held.ts';
import { getInstallDirectory, getInstallRecordFile } from '../home/installed.ts';
import { getRegistriesDirectory, type Home, joinNormalizedPath } from '../home/paths.ts';
import { readStatSignature } from '../home/read-file.ts';
import { getRevokedItemsFile } from '../home/revoked-items.ts';
import { readCheckedCache, writeCheckedCache } from '../library/checked-cache.ts';
import type { Registry } from '../library/registries/registry.ts';
import { SkillLinks } from './links.ts';
import type { HomeReport } from './report.ts';
import type { HomeSyncOptions, SyncState } from './resolve-sync-state.ts';

interface MemoEntry {
  key: string;
  report: HomeReport;
  /** Relative to the home. */
  paths: string[];
  /** The stat signature of each of `paths`. */
  signatures: string[];
}

/** Must be called before the sync reads anything. A project's sync has further inputs, so it is never memoized. */
export function openSyncMemo(home: Home, options: HomeSyncOptions): SyncMemo | undefined {
  const { request, unsubscribe, frozen, rebuild } = options;
  return home.scope === 'project' || request || unsubscribe || frozen || rebuild ? undefined : new SyncMemo(home);
}

export class SyncMemo {
  readonly #home: Home;
  readonly #file: string;
  readonly #configSignature: string;

  constructor(home: Home) {
    this.#home = home;
    this.#file = join(home.state, 'cache', 'sync.memo');
    this.#configSignature = readStatSignature(home.config);
  }

  findReport(registries: readonly Registry[]): HomeReport | undefined {
    const key = registries.some(({ isFresh }) => isFresh) ? undefined : this.#computeKey(registries);
    const entry: MemoEntry | null = JSON.parse((key && readCheckedCache(this.#file)?.toString()) || 'null');
    if (!entry || entry.key !== key) return undefined;
    const isUnchanged = (path: string, index: number): boolean =>
      readStatSignature(joinNormalizedPath(this.#home.dir, path)) === entry.signatures[index];
    return entry.paths.every(isUnchanged) ? entry.report : undefined;
  }

  /** `report` is that of the next sync, which must have no step and no held change, whoever runs it. */
  saveReport({ selections, installed, target }: SyncState, report: HomeReport): void {
    const { dir } = this.#home;
    const key = this.#computeKey(selections.map(({ registry }) => registry));
    if (!key) return;
    const entry: MemoEntry = { key, report, paths: [], signatures: [] };
    const addFile = (path: string, signature = readStatSignature(join(dir, path))): void => {
      entry.paths.push(path);
      entry.signatures.push(signature);
    };
    for (const [installPath, item] of installed.items) {
      if (target.skippedPaths.has(installPath)) continue;
      for (const { path, signature } of item.files) addFile(`${getInstallDirectory(item)}/${path}`, signature);
    }
    // The user's own skills can clash by name, and satisfy dependencies.
    for (const id of ignoreMissingFile(() => readdirSync(join(dir, 'skills'))) ?? [])
      if (!installed.items.has(`skills/${id}`)) addFile(`skills/${id}/${SKILL_FILE}`);
    writeCheckedCache(this.#file, Buffer.from(JSON.stringify(entry)));
  }

  /** Returns undefined if a registry failed, or if lessons.json was edited during this sync. */
  #computeKey(registries: readonly Registry[]): string | undefined {
    if (registries.some(({ error }) => error)) return undefined;
    if (readStatSignature(this.#home.config) !== this.#configSignature) return undefined;
    const inputs = registries.map(({ subscription, mirror, revoked, revocationWarnings }) => [
      subscription,
      mirror,
      revoked,
      revocationWarnings,
    ]);
    return computeSha256(JSON.stringify([manifest.version, process.platform, describeState(this.#home), inputs]));
  }
}

/** A link cannot be added, removed or replaced without a change to the signature of its directory. */
function describeState(home: Home): string {
  const paths = [
    ...[home.config, home.lock, getInstallRecordFile(home), getHeldFile(home), getRevokedItemsFile(home)],
    ...[getRegistriesDirectory(home), join(home.dir, 'skills'), new SkillLinks(home, home).dir],
  ];
  return JSON.stringify(paths.map((path) => path && [path, readStatSignature(path)]));
}
