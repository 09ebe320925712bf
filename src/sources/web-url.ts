import { parseSshAddress, type Source, stripGitSuffix } from './source.ts';

// Host name prefixes under which forges accept ssh on port 443.
const SSH_ONLY_PREFIX = /^(ssh\.(?=github\.com$)|altssh\.(?=(gitlab\.com|bitbucket\.org)$))/;

export const encodePath = (path: string): string => path.split('/').map(encodeURIComponent).join('/');

/**
 * Returns the repository's web URL. An ssh address does not determine the web server's scheme, port or base path, so
 * `site` supplies them if it has the same host.
 */
export function getWebUrl({ kind, address }: Source, site = ''): URL | undefined {
  if (kind !== 'ssh') return kind === 'http' ? new URL(stripGitSuffix(address)) : undefined;
  const { destination, path } = parseSshAddress(address);
  const host = destination.toLowerCase().replace(/^.*@/, '').replace(SSH_ONLY_PREFIX, '');
  const root = URL.canParse(site) && new URL(site).hostname === host ? site.replace(/\/$/, '') : `https://${host}`;
  const page = `${root}/${encodePath(stripGitSuffix(path).replace(/^\//, ''))}`;
  return URL.canParse(page) ? new URL(page) : undefined;
}
