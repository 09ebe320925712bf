// Parses the http URL of a repository, a build or a site, as it is copied from a browser.
import { unescape as decode } from 'node:querystring';
import { createSourceError } from './errors.ts';
import { normalizeSubdirectory, type SourceLocation } from './location.ts';

// Query parameters of forge pages that do not affect which files are shown.
const VIEW_PARAMETERS = new Set(['ref_type', 'tab', 'plain']);
const AZURE_VIEW_PARAMETERS = new Set(['path', 'version', '_a', 'anchor']);
const AZURE_REPOSITORY_PATH = /\/_git\/[^/]+$/;
const GITLAB_TREE_URL = /^(?<repository>\/.+?)\/-\/(?:tree|blob)\/(?<tree>.+)$/;
const GITEA_TREE_URL = /^(?<repository>\/[^/]+\/[^/]+)\/src\/(?:branch|tag|commit)\/(?<tree>.+)$/;
const GITHUB_TREE_URL = /^(?<repository>\/[^/]+\/[^/]+)\/(?:tree|blob)\/(?<tree>.+)$/;
const BITBUCKET_TREE_URL = /^(?<repository>\/[^/]+\/[^/]+)\/src\/(?<tree>.+)$/;
const INDEX_FILE_SUFFIX = /\/(manifest\.json|\.well-known\/agent-skills(\/index\.json)?)$/;

export function parseHttpLocation(url: URL): SourceLocation {
  const pathname = url.pathname.replace(/\/+$/, '').replace(INDEX_FILE_SUFFIX, '').replace(/\/+$/, '');
  const isAzure = AZURE_REPOSITORY_PATH.test(pathname);
  if ([...url.searchParams.keys()].some((key) => !(isAzure ? AZURE_VIEW_PARAMETERS : VIEW_PARAMETERS).has(key)))
    throw createSourceError('a URL must not have a query string');
  const patterns = isAzure ? [] : getTreeUrlPatterns(url.hostname, pathname);
  const { repository = pathname, tree } = patterns.map((pattern) => pattern.exec(pathname)).find(Boolean)?.groups ?? {};
  const credentials = { username: decode(url.username), password: decode(url.password) };
  if (/\p{Cc}/u.test(credentials.username)) throw createSourceError('the user name contains a control character');
  return {
    kind: 'http',
    address: url.origin + repository,
    text: url.origin + pathname,
    ...(tree && { tree: normalizeSubdirectory(decode(tree)).replace(/\/SKILL\.md$/, '') }),
    ...(isAzure && parseAzureQuery(url.searchParams)),
    ...((url.username || url.password) && { credentials: () => credentials }),
  };
}

function getTreeUrlPatterns(hostname: string, pathname: string): RegExp[] {
  if (hostname === 'bitbucket.org') return [BITBUCKET_TREE_URL];
  // With nested groups, `/a/b/tree/c.git` is a clone URL. GitHub has no nested groups.
  const isCloneUrl = pathname.endsWith('.git') && hostname !== 'github.com';
  return isCloneUrl ? [GITLAB_TREE_URL] : [GITLAB_TREE_URL, GITEA_TREE_URL, GITHUB_TREE_URL];
}

/** Azure DevOps prefixes `version` with GB for a branch, GT for a tag and GC for a commit. */
function parseAzureQuery(query: URLSearchParams): Pick<SourceLocation, 'path' | 'ref'> {
  const version = query.get('version');
  if (version && !/^G[BTC]./.test(version)) throw createSourceError('version= must start with GB, GT or GC');
  return { path: query.get('path') ?? '', ...(version && { ref: version.slice(2) }) };
}
