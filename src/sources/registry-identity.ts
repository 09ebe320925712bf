import { join } from 'node:path';
import { getSourceIdentity, joinPath, type Source, stripGitSuffix } from './source.ts';
import { getWebUrl } from './web-url.ts';

export const isLocalSource = ({ kind }: Source): boolean => kind === 'directory' || kind === 'file';

/** Returns a key that is equal for the https and ssh addresses of one registry, or its path and file:// URL, at any ref. */
export function getRegistryIdentity(source: Source): string {
  if (isLocalSource(source)) return join(stripGitSuffix(source.address), source.path ?? '');
  const url = getWebUrl(source)?.href.toLowerCase();
  return url ? joinPath(url, source.tree?.replace(/^[^/]*\/?/, ''), source.path) : getSourceIdentity(source);
}
