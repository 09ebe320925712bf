import { homedir } from 'node:os';
import { join } from 'node:path';
import { readGitFile } from '../../home/worktree.ts';
import type { Connection } from '../connection.ts';
import { readHttpSettings } from '../git/settings.ts';
import { getProxySetting } from './route.ts';

const GIT_ONLY_SETTING =
  /^http\.(extraheader|cookiefile|sslcert|sslcapath|pinnedpubkey|curloptresolve|proxysslcert|proxysslcainfo)$/;
const GIT_ONLY_VARIABLES = ['GIT_SSL_CERT', 'GIT_SSL_CAPATH', 'GIT_PROXY_SSL_CERT', 'GIT_PROXY_SSL_CAINFO'];

/** Returns true if the user's configuration for this http URL has a feature that the built-in client lacks. */
export async function requiresGitProgram({ address, settings }: Connection): Promise<boolean> {
  const url = new URL(address);
  const hasRelevantSetting = settings.some(
    ([key]) => key.endsWith('.proxy') || GIT_ONLY_SETTING.test(key.replace(/\..*\./, '.')),
  );
  const httpSettings = hasRelevantSetting ? await readHttpSettings(settings, address) : [];
  return (
    httpSettings.some(([key, value]) => value && GIT_ONLY_SETTING.test(key)) ||
    GIT_ONLY_VARIABLES.some((name) => process.env[name]) ||
    /^socks/i.test(getProxySetting(url, httpSettings) ?? '') ||
    hasNetrcEntry(url.hostname)
  );
}

/** A false positive only selects the git executable, which parses the file itself. */
function hasNetrcEntry(hostname: string): boolean {
  return ['.netrc', '_netrc'].some((name) => {
    const tokens =
      readGitFile(join(process.env.HOME ?? homedir(), name))
        ?.toLowerCase()
        .split(/[\s"]+/) ?? [];
    return tokens.includes(hostname) || tokens.includes('default');
  });
}
