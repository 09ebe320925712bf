import { isLocalSource } from './registry-identity.ts';
import type { FetchOptions, FetchResult, Source } from './source.ts';

export type { FetchedSource, FetchOptions } from './source.ts';

/** Returns `'unchanged'`, after at most one small request, if the revision of `source` equals `options.known`. */
export async function fetchSource(source: Source, options: FetchOptions): Promise<FetchResult> {
  return isLocalSource(source)
    ? (await import('./directory/fetch-local.ts')).fetchLocal(source, options)
    : (await import('./fetch-remote.ts')).fetchRemote(source, options);
}
