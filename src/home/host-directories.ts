import { homedir } from 'node:os';
import { join } from 'node:path';

/** Returns the user-level configuration directory of a host whose skills or transcripts the lower layers access. */
export function getHostConfigDirectory(host: 'claude' | 'codex' | 'gemini', home = homedir()): string {
  return {
    claude: process.env.CLAUDE_CONFIG_DIR || join(home, '.claude'),
    codex: process.env.CODEX_HOME || join(home, '.codex'),
    gemini: join(process.env.GEMINI_CLI_HOME || home, '.gemini'),
  }[host];
}
