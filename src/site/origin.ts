// Derives the site title, install source and edit URL from the options and the checkout's git remote.
import { basename } from 'node:path';
import { unescape as decode } from 'node:querystring';
import { hasCode, LessonsError } from '../format/errors.ts';
import { tryRunGit } from '../sources/git/subprocess.ts';
import { parseSource, parseSshAddress, type Source } from '../sources/source.ts';
import { encodePath, getWebUrl } from '../sources/web-url.ts';

export interface SiteOptions {
  /** Defaults to the repository name, or else the directory name. */
  title?: string;
  /** The `lessons sync` source in install commands. Defaults to the checkout's remote, or else the site URL. */
  source?: string;
  /** The base URL of edit links; an item's registry path is appended. Defaults to the editor of the remote's forge. */
  editUrl?: string;
}

export interface Origin {
  title: string;
  /** The `lessons sync` arguments that identify the registry. Undefined means the site URL. */
  source: string[] | undefined;
  /** Ends with a slash. */
  editUrl: string | undefined;
}

const EDITOR_PATHS: [host: RegExp, path: string][] = [
  [/github|\.ghe\.com$/, 'edit'],
  [/gitlab/, '-/edit'],
  [/codeberg|forgejo|gitea/, '_edit'],
  [/^bitbucket\.org$/, 'src'],
];
/** No editor path is common to GitHub, GitLab and Gitea. Each redirects this one to the file's page, which links to its editor. */
const FALLBACK_PATH = 'tree';

export async function resolveOrigin(dir: string, options: SiteOptions): Promise<Origin> {
  const runGit = (...args: string[]): Promise<string | undefined> => tryRunGit(args, { cwd: dir });
  const remotes = (await runGit('remote'))?.split('\n') ?? [];
  const remoteName = remotes.includes('origin') ? 'origin' : (remotes[0] ?? '');
  const [url, prefix = '', defaultBranch, currentBranch] = await Promise.all([
    runGit('remote', 'get-url', '--', remoteName),
    runGit('rev-parse', '--show-prefix'),
    runGit('symbolic-ref', '--short', `refs/remotes/${remoteName}/HEAD`),
    runGit('symbolic-ref', '--short', 'HEAD'),
  ]);
  // Without a colon, git treats even `owner/repo` as a local path.
  const remote = url?.includes(':') ? parsePublicSource(url, dir) : undefined;
  const webUrl = remote && isOnForge(remote) ? getWebUrl(remote) : undefined;
  const branch = defaultBranch?.slice(remoteName.length + 1) ?? currentBranch ?? 'main';
  const editorPath = EDITOR_PATHS.find(([host]) => webUrl && host.test(webUrl.hostname))?.[1] ?? FALLBACK_PATH;
  const ownerAndName = webUrl && decode(webUrl.pathname).slice(1).split('/').slice(-2).join('/');
  return {
    title: options.title ?? (ownerAndName || remote?.name || basename(dir)),
    source: options.source
      ? [parseSourceOption(options.source, dir)]
      : remote && [remote.text, ...(prefix ? ['--path', prefix.slice(0, -1)] : [])],
    editUrl: options.editUrl
      ? parseEditUrlOption(options.editUrl)
      : webUrl && `${webUrl.href.replace(/\/$/, '')}/${editorPath}/${encodePath(`${branch}/${prefix}`)}`,
  };
}

/** Returns the source without credentials or a personal ssh user name, or undefined if it is local or invalid. */
function parsePublicSource(rawValue: string, base: string): Source | undefined {
  try {
    const source = parseSource(rawValue, { base });
    if (source.kind === 'ssh') return { ...source, text: source.text.replace(/^(ssh:\/\/)?(?!git@)[^/:]+@/, '$1') };
    return source.kind === 'http' ? source : undefined;
  } catch (error) {
    if (hasCode(error, 'bad-source')) return undefined;
    throw error;
  }
}

/** Only a forge uses the ssh user `git`, and a host name without a dot is an ssh_config alias. */
function isOnForge({ kind, address }: Source): boolean {
  return kind === 'http' || /^git@[\w-]+(\.[\w-]+)+$|\.ghe\.com$/.test(parseSshAddress(address).destination);
}

function parseSourceOption(rawValue: string, base: string): string {
  const source = parsePublicSource(rawValue, base);
  if (source) return source.text;
  throw new LessonsError('usage', '--source must be an https or ssh URL that readers of the site can reach');
}

function parseEditUrlOption(rawValue: string): string {
  if (!/^https?:\/\//i.test(rawValue) || !URL.canParse(rawValue))
    throw new LessonsError('usage', '--edit-url must be an http or https URL');
  const { origin, pathname } = new URL(rawValue);
  return origin + pathname.replace(/\/?$/, '/');
}
