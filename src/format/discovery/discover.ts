// Reads from a snapshot what `findItems` needs: link targets, manifests and frontmatter.
import { posix } from 'node:path';
import { computeSha256 } from '../digest.ts';
import { LessonsError } from '../errors.ts';
import { READER_VERSION } from '../item.ts';
import { type FoundItem, REGISTRY_CONFIG } from '../layout.ts';
import { formatBytes, limits } from '../limits.ts';
import { decodeText } from '../markdown.ts';
import { readEach } from '../read-each.ts';
import { listParentPaths } from '../safe-path.ts';
import type { Snapshot, SnapshotFile } from '../snapshot.ts';
import { type DiscoveredItems, findItems, listItemFiles } from './find-items.ts';
import { listPossibleRules } from './lessons.ts';
import { isManifestPath } from './plugin-manifests.ts';
import { readHeader } from './read-header.ts';
import { isSkillFile } from './skills.ts';
import { resolveSymlinks } from './symlinks.ts';
import type { DiscoveryInput, FileHeader, HeaderCache } from './types.ts';

export interface Discovery extends DiscoveredItems, DiscoveryInput {
  /** The source with its symbolic links resolved. Items must be read from this snapshot. */
  snapshot: Snapshot;
  /** `published`, with the files of each item. */
  found: FoundItem[];
  /** `headers` by path and version, to pass to a later call. */
  headerCache: HeaderCache;
}

// The most markdown that is retained so that loading the items does not read it again.
const MAX_RETAINED_BYTES = 32 * 1024 * 1024;

/** Finds the items that `source` publishes. A file whose version is in `previousHeaders` is not read. */
export async function discoverItems(source: Snapshot, previousHeaders: HeaderCache = {}): Promise<Discovery> {
  const { snapshot: resolved, linkTargets } = await resolveSnapshot(source);
  const { files, location } = resolved;
  const paths = [...files.keys()].sort();
  const isReadable = (path: string): boolean => files.get(path)?.kind === 'file';

  const manifests = new Map<string, string>();
  let manifestBytes = 0;
  await readEach(resolved, paths.filter(isManifestPath).filter(isReadable), (path, bytes) => {
    manifestBytes += bytes.length;
    if (manifestBytes > limits.manifestBytes)
      throw new LessonsError(
        'registry-too-large',
        `The plugin manifests total over ${formatBytes(limits.manifestBytes)}`,
      );
    manifests.set(path, decodeText(bytes));
  });

  const headerPaths = [...paths.filter(isSkillFile), ...listPossibleRules({ paths, location })].filter(isReadable);
  // Two files of a directory source can have the same version.
  const cacheKeys = new Map(
    headerPaths.map((path) => [
      path,
      computeSha256(`${READER_VERSION} ${files.get(path)?.version} ${path}`).slice(0, 16),
    ]),
  );
  const headers = new Map<string, FileHeader>();
  for (const [path, cacheKey] of cacheKeys) {
    const header = previousHeaders[cacheKey];
    if (header) headers.set(path, header);
  }
  const retained = new Map<string, Uint8Array>();
  let retainedBytes = 0;
  const uncachedPaths = headerPaths.filter((path) => !headers.has(path));
  await readEach(resolved, uncachedPaths, async (path, bytes) => {
    retainedBytes += bytes.length;
    if (retainedBytes > limits.registryBytes)
      throw new LessonsError(
        'registry-too-large',
        `The registry's items total over ${formatBytes(limits.registryBytes)}`,
      );
    if (retainedBytes < MAX_RETAINED_BYTES) retained.set(path, bytes);
    headers.set(path, await readHeader(bytes, isSkillFile(path)));
  });
  const read = async (path: string): Promise<Uint8Array> => {
    const bytes = retained.get(path);
    retained.delete(path);
    return bytes ?? resolved.read(path);
  };

  const input: DiscoveryInput = { paths, location, manifests, headers, linkTargets };
  const items = findItems(input);
  const headerCache: HeaderCache = {};
  for (const [path, cacheKey] of cacheKeys)
    if (headers.has(path)) headerCache[cacheKey] = headers.get(path) as FileHeader;
  const found = items.published.map((item) => listItemFiles(input, item));
  return { ...input, ...items, snapshot: { ...resolved, read }, found, headerCache };
}

/** Returns the published items, then the passed-over ones. */
export function listAllItems(discovery: Discovery): FoundItem[] {
  return [...discovery.found, ...discovery.passedOver.map((item) => listItemFiles(discovery, item))];
}

/** Returns the paths on which the set of own and included items, or the content of one, can depend, without reading. */
export function listDiscoveryPaths({ files, location }: Snapshot): string[] {
  const paths = [...files.keys()].sort();
  const input: DiscoveryInput = { paths, location, manifests: new Map(), headers: new Map(), linkTargets: new Map() };
  // A link can point to any file.
  if (paths.some((path) => files.get(path)?.kind === 'symlink')) return paths;
  const { published, passedOver } = findItems(input);
  return [
    ...[...published, ...passedOver].flatMap((item) => listItemFiles(input, item).files.map(({ from }) => from)),
    ...paths.filter((path) => isManifestPath(path) || isSkillFile(path) || path === REGISTRY_CONFIG),
    ...listPossibleRules(input),
  ];
}

/** Replaces each link that can be resolved with the files that it points to. Other links remain. */
async function resolveSnapshot(source: Snapshot): Promise<Pick<Discovery, 'snapshot' | 'linkTargets'>> {
  const listPaths = (kind: SnapshotFile['kind']): string[] =>
    [...source.files.keys()].filter((path) => source.files.get(path)?.kind === kind).sort();
  const links = listPaths('symlink');
  if (links.length === 0) return { snapshot: source, linkTargets: new Map() };
  if (source.enclosing) return resolveInEnclosingCommit(source, source.enclosing);
  const linkTexts = new Map(links.map((path) => [path, '/']));
  await readEach(source, links, (path, bytes) => {
    if (bytes.length <= limits.pathBytes) linkTexts.set(path, decodeText(bytes));
  });
  const linkTargets = resolveSymlinks(listPaths('file'), linkTexts);
  const files = new Map(source.files);
  for (const [path, target] of linkTargets) {
    for (const parent of listParentPaths(path)) if (linkTexts.has(parent)) files.delete(parent);
    const file = source.files.get(target) as SnapshotFile;
    files.set(path, { ...file, version: `${file.version} ${target}` });
  }
  return { snapshot: { ...source, files, read: (path) => source.read(linkTargets.get(path) ?? path) }, linkTargets };
}

async function resolveInEnclosingCommit(
  source: Snapshot,
  { subdirectory, load }: NonNullable<Snapshot['enclosing']>,
): Promise<Pick<Discovery, 'snapshot' | 'linkTargets'>> {
  const { snapshot, linkTargets } = await resolveSnapshot(await load());
  const prefix = `${subdirectory}/`;
  const selectEntries = <Value>(entries: ReadonlyMap<string, Value>): [string, Value][] =>
    [...entries].filter(([path]) => path.startsWith(prefix)).map(([path, value]) => [path.slice(prefix.length), value]);
  return {
    snapshot: {
      ...source,
      files: new Map(selectEntries(snapshot.files)),
      read: (path) => snapshot.read(prefix + path),
    },
    linkTargets: new Map(
      selectEntries(linkTargets).map(([path, target]) => [path, posix.relative(`/${prefix}`, `/${target}`)]),
    ),
  };
}
