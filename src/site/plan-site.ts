import type { Diagnostic } from '../format/diagnostic.ts';
import type { Discovery } from '../format/discovery/discover.ts';
import type { Manifest } from '../format/manifest.ts';
import { findImages, readAssets, SERVER_CONFIG_FILES } from './assets.ts';
import { buildBrowserData, buildFacetTable } from './browser-data.ts';
import { buildSkillArtifact, DISCOVERY_INDEX, planSkillArtifacts, renderDiscoveryIndex } from './discovery.ts';
import { buildInstallPatterns } from './install-patterns.ts';
import type { Origin } from './origin.ts';
import { renderFrontPage, renderListPage } from './pages/front.ts';
import { type ItemPageContext, renderFilePage, renderItemPage } from './pages/item.ts';
import { renderTryPage } from './pages/try.ts';
import { renderUsagePage } from './pages/usage.ts';
import { FRONT_PAGE, getVersionedDirectory, LIST_PAGE } from './paths.ts';
import { type ParsedItemCache, readItems, type SiteItem } from './read-items.ts';
import type { FacetTable } from './shared/data.ts';
import { TRY_PAGE } from './shared/try-input.ts';
import { USAGE_PAGE, type UsageReader } from './shared/usage.ts';

type Bytes = Uint8Array | string;

/** Maps each site path to a function that renders the file on demand. A page is ordered after the files it loads. */
export type SiteFiles = Map<string, () => Bytes | Promise<Bytes>>;

type BrowserData = { facetTable: FacetTable; directory: string; files: SiteFiles };

interface SitePlan {
  files: SiteFiles;
  /** Returns the data for search and "Try it", which the pages in `files` load. The first call indexes every item. */
  getDataFiles(): SiteFiles;
  warnings: Diagnostic[];
}

/** `diagnostics` are shown on the front page and on the pages of their items. Only the preview passes them, or `cache`. */
export async function planSite(
  discovery: Discovery,
  manifest: Manifest,
  { readUsage, ...origin }: Origin & { readUsage?: UsageReader },
  diagnostics: readonly Diagnostic[] = [],
  cache?: ParsedItemCache,
): Promise<SitePlan> {
  const { snapshot } = discovery;
  const items = await readItems(discovery, manifest, cache);
  const usage = await readUsage?.(items.map(({ item }) => item));
  const assets = readAssets();
  let data: BrowserData | undefined;
  const getData = (): BrowserData => {
    data ??= planBrowserData(items, origin);
    return data;
  };
  const { artifacts, warnings } = planSkillArtifacts(items);
  const images = await findImages(items, snapshot);
  const pages = new Map(items.flatMap(({ files }) => files.map(({ from, page }) => [from, page] as const)));
  const installPatterns = buildInstallPatterns(items);
  const site: ItemPageContext = {
    ...origin,
    assets: assets.directory,
    hasUsagePage: usage !== undefined,
    diagnostics,
    pages,
    images,
    artifacts,
    installPatterns,
  };

  const files: SiteFiles = new Map();
  for (const [path, content] of [...Object.entries(SERVER_CONFIG_FILES), ...assets.files])
    files.set(path, () => content);
  for (const [from, path] of images) files.set(path, () => snapshot.read(from));
  for (const [skill, artifact] of artifacts)
    files.set(artifact.path, () => buildSkillArtifact(skill, artifact, snapshot));
  files.set(DISCOVERY_INDEX, () => renderDiscoveryIndex(artifacts, snapshot));
  for (const entry of items) {
    for (const file of entry.files.filter(({ from }) => from !== entry.main))
      files.set(file.page, async () => renderFilePage(site, entry, file, await snapshot.read(file.from)));
    files.set(entry.page, () => renderItemPage(site, entry));
  }
  files.set(TRY_PAGE, () => renderTryPage(site, items, getData().directory));
  if (usage) files.set(USAGE_PAGE, () => renderUsagePage(site, usage));
  files.set(LIST_PAGE, () => renderListPage(site, items));
  files.set(FRONT_PAGE, () => renderFrontPage(site, items, getData().facetTable, getData().directory));
  return { files, getDataFiles: () => getData().files, warnings };
}

function planBrowserData(items: readonly SiteItem[], origin: Origin): BrowserData {
  const facetTable = buildFacetTable(items);
  const contents = buildBrowserData(items, facetTable, origin);
  const directory = getVersionedDirectory(contents);
  return {
    facetTable,
    directory,
    files: new Map([...contents].map(([name, bytes]) => [directory + name, () => bytes])),
  };
}
