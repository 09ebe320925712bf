import { setTimeout as sleep } from 'node:timers/promises';
import { buildRegistry, type PreviousBuild } from '../build/build-registry.ts';
import { serializeManifest } from '../build/serialize-manifest.ts';
import type { Diagnostic } from '../format/diagnostic.ts';
import { computeSha256 } from '../format/digest.ts';
import { type Discovery, listDiscoveryPaths } from '../format/discovery/discover.ts';
import { type Failure, toFailure } from '../format/errors.ts';
import { getContentPath, getLunrPath, getSegmentPath, MANIFEST_FILE } from '../format/manifest.ts';
import type { Snapshot } from '../format/snapshot.ts';
import { discoverCheckoutItems } from '../library/includes/add-included.ts';
import { createDirectorySnapshot } from '../sources/directory/directory-snapshot.ts';
import { readAssets } from './assets.ts';
import type { Origin } from './origin.ts';
import { renderErrorPage, renderNotFoundPage } from './pages/error.ts';
import { planSite, type SiteFiles } from './plan-site.ts';
import type { ParsedItemCache } from './read-items.ts';
import type { SiteBuild } from './serve.ts';

export interface PreviewBuild {
  /** The item count, or null if the build failed. The pages then show the errors. */
  items: number | null;
  /** The errors of a failed build, or else the diagnostics of `validate` and the site's warnings. */
  diagnostics: Diagnostic[];
  /** Set if the build could not start, for example in a directory with no items. */
  failure?: Failure;
}

interface LiveSiteOptions {
  directory: string;
  origin: Origin;
  /** Returns the diagnostics of `lessons validate`, with registry-relative files. */
  validate(discovery: Discovery): Promise<Diagnostic[]>;
  /** Converts registry-relative diagnostics to the form that is shown to the user. */
  mapDiagnostics(diagnostics: Diagnostic[]): Diagnostic[];
  onBuild?: (build: PreviewBuild) => void;
}

const MIN_POLL_INTERVAL_MS = 300;

/** An in-memory site that is rebuilt when an item's files change. */
export class LiveSite {
  readonly #options: LiveSiteOptions;
  readonly #assets = readAssets();
  readonly #parsedItems: ParsedItemCache = new Map();
  #headers: Discovery['headerCache'] | undefined;
  #previous: PreviousBuild | undefined;
  #scanDurationMs = 0;
  latest: Promise<SiteBuild>;

  constructor(options: LiveSiteOptions) {
    this.#options = options;
    this.latest = Promise.resolve(this.#createBuild('', new Map()));
  }

  refresh(): Promise<SiteBuild> {
    this.latest = this.latest.then((current) => this.#rebuildIfChanged(current));
    return this.latest;
  }

  /** Polls, because file system events are unreliable on mounted directories and with editors that save by renaming. */
  async watch(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.refresh();
      await sleep(Math.max(MIN_POLL_INTERVAL_MS, 10 * this.#scanDurationMs), undefined, { ref: false });
    }
  }

  async #rebuildIfChanged(current: SiteBuild): Promise<SiteBuild> {
    let version: string | undefined;
    try {
      const startTime = performance.now();
      const snapshot = createDirectorySnapshot(this.#options.directory);
      const paths = listDiscoveryPaths(snapshot);
      version = computeSha256(JSON.stringify(paths.map((path) => [path, snapshot.files.get(path)])));
      this.#scanDurationMs = performance.now() - startTime;
      return version === current.version ? current : await this.#build(snapshot, version);
    } catch (error) {
      const failure = toFailure(error);
      version ??= computeSha256(failure.message);
      return version === current.version ? current : this.#createFailedBuild(version, [], failure);
    }
  }

  async #build(source: Snapshot, version: string): Promise<SiteBuild> {
    const discovery = await discoverCheckoutItems(source, this.#options.directory, undefined, this.#headers);
    this.#headers = discovery.headerCache;
    const { snapshot } = discovery;
    const { origin, validate, mapDiagnostics, onBuild } = this.#options;
    const { manifest, segments, lunrIndexes, sources, errors } = await buildRegistry(discovery, this.#previous);
    if (errors.length > 0) return this.#createFailedBuild(version, mapDiagnostics(errors));
    this.#previous = {
      manifest,
      segment: async (key) => segments.get(key),
      lunrIndex: async (key) => lunrIndexes.get(key),
    };
    const diagnostics = await validate(discovery);
    const { files, getDataFiles, warnings } = await planSite(
      discovery,
      manifest,
      origin,
      diagnostics,
      this.#parsedItems,
    );
    files.set(MANIFEST_FILE, () => serializeManifest(manifest));
    for (const [key, bytes] of segments) files.set(getSegmentPath(key), () => bytes);
    for (const [key, bytes] of lunrIndexes) files.set(getLunrPath(key), () => bytes);
    for (const [hash, from] of sources) files.set(getContentPath(hash), () => snapshot.read(from));
    onBuild?.({ items: manifest.items.length, diagnostics: mapDiagnostics([...diagnostics, ...warnings]) });
    return { ...this.#createBuild(version, files), getDataFiles };
  }

  #createBuild(version: string, files: SiteFiles): SiteBuild {
    const site = { ...this.#options.origin, assets: this.#assets.directory };
    const renderFallbackPage = (path: string): string => renderNotFoundPage(site, path);
    return { version, assets: site.assets, files, hasFailed: false, renderFallbackPage };
  }

  #createFailedBuild(version: string, diagnostics: Diagnostic[], failure?: Failure): SiteBuild {
    const site = { ...this.#options.origin, assets: this.#assets.directory };
    this.#options.onBuild?.({ items: null, diagnostics, ...(failure && { failure }) });
    return {
      version,
      assets: site.assets,
      files: new Map([...this.#assets.files].map(([path, bytes]) => [path, () => bytes])),
      hasFailed: true,
      renderFallbackPage: (path) => renderErrorPage(site, path, diagnostics, failure),
    };
  }
}
