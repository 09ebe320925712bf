import { resolve } from 'node:path';
import type { ValidationCache } from '../build/validate-items.ts';
import type { Diagnostic } from '../format/diagnostic.ts';
import type { Discovery } from '../format/discovery/discover.ts';
import { LessonsError } from '../format/errors.ts';
import type { WorkspaceOptions } from '../home/paths.ts';
import { tryStat } from '../home/read-file.ts';
import { relativizeDiagnostics, revalidateDirectory } from '../publish/validate.ts';
import { LiveSite, type PreviewBuild } from '../site/live-site.ts';
import { resolveOrigin, type SiteOptions } from '../site/origin.ts';
import { startServer } from '../site/serve.ts';

export type { PreviewBuild };

export interface PreviewOptions extends Pick<WorkspaceOptions, 'cwd'>, SiteOptions {
  /** The registry directory. Defaults to `cwd`. */
  dir?: string;
  /** Defaults to 4747, or to any free port if 4747 is in use. */
  port?: number;
  /** Called after the first build and after each rebuild. */
  onBuild?: (build: PreviewBuild) => void;
}

export interface Preview {
  url: string;
  close(): Promise<void>;
}

/** Serves a registry's site from memory on the loopback interface, and rebuilds it when an item's files change. */
export async function startPreview(options: PreviewOptions = {}): Promise<Preview> {
  const { cwd = process.cwd(), dir = '.', port, onBuild } = options;
  const directory = resolve(cwd, dir);
  if (!tryStat(directory)?.isDirectory()) throw new LessonsError('not-found', `There is no directory ${directory}`);
  if (port !== undefined && !(Number.isInteger(port) && port >= 0 && port < 2 ** 16))
    throw new LessonsError('usage', `port must be an integer from 0 to 65535, received ${port}`);
  const mapDiagnostics = (diagnostics: Diagnostic[]): Diagnostic[] =>
    relativizeDiagnostics(diagnostics, directory, cwd);
  const origin = await resolveOrigin(directory, options);
  const cache: ValidationCache = new Map();
  const validate = (discovery: Discovery): Promise<Diagnostic[]> => revalidateDirectory(directory, discovery, cache);
  const site = new LiveSite({ directory, origin, validate, mapDiagnostics, onBuild });
  const server = await startServer(port, (isPage) => (isPage ? site.refresh() : site.latest));
  await site.refresh();
  const tracker = new AbortController();
  site.watch(tracker.signal);
  const close = async (): Promise<void> => {
    tracker.abort();
    await Promise.all([server.close(), site.latest]);
  };
  return { url: server.url, close };
}
