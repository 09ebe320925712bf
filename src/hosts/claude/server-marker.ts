// Claude Code skips every `mcp_tool` hook while the MCP server is absent, as under `--strict-mcp-config`. A connected
// server therefore maintains a marker file with its pid, and a shell command runs the hook if there is no such process.
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { resolveWorkspace } from '../../home/paths.ts';
import { readText } from '../../home/read-file.ts';
import { ensureDirectory } from '../../home/state-directory.ts';
import { formatHookCommand, type Launcher, wrapForInlinePayload } from '../setup/launcher.ts';

const MARKER_DIRECTORY = 'servers';

/** Claude Code is the parent of both the server and the hook's shell. Two of its processes can resume one session. */
const SERVER_TEST = `read pid < "$HOME/.agents/.lessons/${MARKER_DIRECTORY}/$CLAUDE_CODE_SESSION_ID.$PPID" && kill -0 "$pid"`;

/** Returns a POSIX command that starts Node only if no server is connected. */
export function formatFallbackCommand(launcher: Launcher): string {
  const wrapCommand = (hook: string): string => `{ ${SERVER_TEST}; } 2>/dev/null || LESSONS_HOOK_ID=fallback ${hook}`;
  const command = formatHookCommand(launcher, 'claude', { shell: 'posix', isStart: false, wrapCommand });
  // Cursor also runs Claude Code's hooks.
  return wrapForInlinePayload(command, 'posix');
}

const markedSessionIds = new Set<string>();

/** Records that this process handles the hooks of `sessionId`, which `/clear` changes while the server runs. */
export function writeServerMarker(sessionId = process.env.CLAUDE_CODE_SESSION_ID ?? ''): void {
  if (!process.env.CLAUDECODE || !/^[\w-]+$/.test(sessionId) || markedSessionIds.has(sessionId)) return;
  markedSessionIds.add(sessionId);
  try {
    const directory = join(resolveWorkspace().user.state, MARKER_DIRECTORY);
    ensureDirectory(directory);
    writeFileSync(join(directory, `${sessionId}.${process.ppid}`), `${process.pid}\n`);
    for (const file of readdirSync(directory).map((name) => join(directory, name)))
      if (hasExited(Number(readText(file)))) rmSync(file, { force: true });
  } catch {
    // Without a marker, the fallback command runs too, and the session log discards the duplicate.
  }
}

function hasExited(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch {
    return true;
  }
}
