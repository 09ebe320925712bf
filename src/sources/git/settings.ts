import { dirname } from 'node:path';
import { type GitOptions, tryRunGit } from './subprocess.ts';

/** Config entries in definition order. As in git's output, keys are lowercase except for the subsection. */
export type GitSettings = [key: string, value: string][];

/** Options under which git ignores the config of the current repository, as `git clone` does. */
export const getOptionsWithoutRepository = (): GitOptions => ({
  cwd: dirname(process.execPath),
  env: { GIT_DIR: 'no-repository' },
});

/** Reads the http, url and ssh entries of the system and user git config. Empty if git is not installed. */
export function readGitSettings(): Promise<GitSettings> {
  return readConfig('--get-regexp', '^(http|url)\\.|^core\\.sshcommand$');
}

export function getSetting(settings: GitSettings, key: string): string | undefined {
  return settings.findLast(([name]) => name === key)?.[1];
}

/** Resolves `http.URL.KEY` to `http.KEY` for one URL. */
export async function readHttpSettings(settings: GitSettings, url: string): Promise<GitSettings> {
  const entries = settings.filter(([key]) => key.startsWith('http.'));
  // Only an entry with a URL subsection needs git's URL matching.
  return entries.some(([key]) => /^http\..+\./.test(key)) ? readConfig('--get-urlmatch', 'http', url) : entries;
}

/** Applies the longest `url.BASE.insteadOf` that matches. */
export function rewriteUrl(settings: GitSettings, url: string): string {
  const [rule] = settings
    .filter(([key, prefix]) => /^url\..+\.insteadof$/.test(key) && url.startsWith(prefix))
    .sort((a, b) => b[1].length - a[1].length);
  return rule ? rule[0].slice('url.'.length, -'.insteadof'.length) + url.slice(rule[1].length) : url;
}

async function readConfig(...args: string[]): Promise<GitSettings> {
  const output = (await tryRunGit(['config', '--null', ...args], getOptionsWithoutRepository())) ?? '';
  return [...output.matchAll(/([^\n\0]+)\n?([^\0]*)\0/g)].map(([, key = '', value = '']) => [key, value]);
}
