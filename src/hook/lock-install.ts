// Installs what a project's lock lists before an event is matched, and reports what cannot be installed.
import { spawn } from 'node:child_process';
import { resolve } from 'node:path';
import { LessonsError } from '../format/errors.ts';
import { getProjectHome, type Workspace } from '../home/paths.ts';
import { readStatSignature } from '../home/read-file.ts';
import { readValidSettings } from '../home/settings.ts';
import { isTrusted } from '../home/trust.ts';
import { describeUnmetLock, isLockUnmet } from '../library/lock-status.ts';
import { LOCKS_RECORD, withTriggerIndex } from '../library/trigger-index.ts';
import type { LockStatus } from '../library/view.ts';
import { frameDiagnostics, toSingleLine } from '../match/frame.ts';
import { Channel, hashWord } from '../match/index/keys.ts';
import type { HookResponse } from './event.ts';
import { fitsHookOutput } from './output-limit.ts';
import type { HookContext } from './select-response.ts';

/** The total wait, which ends before the hosts' hook timeout of 10 s. A slower install continues in the background. */
const INSTALL_TIMEOUT_MS = 5000;
const NETWORK_TIMEOUT_MS = 2500;

/**
 * Installs `locks`, and then adds the remaining items to the result of `respond`. Does both once per agent and state
 * of the locks, so an unreachable registry does not delay each call.
 */
export async function respondWithLocks(
  context: HookContext,
  locks: LockStatus[],
  cachedOnly: boolean,
  respond: () => Promise<HookResponse>,
): Promise<HookResponse> {
  const { hookEvent, workspace, log } = context;
  const isStart = hookEvent.phase === 'start' && !hookEvent.agent;
  const records = isStart ? [] : log.readRecords();
  const isLogged = (state: number): boolean =>
    records.some((record) => record.event === 'locks' && record.state === state);
  if (isLogged(hashLocks('reported', workspace, locks)) || !readValidSettings(workspace).enabled) return respond();

  let remaining = locks;
  if (!isLogged(hashLocks('attempted', workspace, locks))) {
    if (cachedOnly) throw new LessonsError('stale-triggers', 'The locked items must be installed first');
    remaining = await installLocks(workspace, locks, isStart);
    if (remaining.some(({ needsSync, error }) => needsSync || error))
      log.append({ event: 'locks', state: hashLocks('attempted', workspace, remaining) });
  }
  const response = await respond();
  const unmet = remaining.filter(isLockUnmet);
  const state = hashLocks('reported', workspace, remaining);
  // Hosts show no notice with a denial, so the next event reports.
  if (unmet.length === 0 || response.denial || isLogged(state)) return response;
  const reported = addReport(response, unmet);
  if (!hookEvent.dropsAdvice && reported.text !== response.text) log.append({ event: 'locks', state });
  return reported;
}

/** Syncs each trusted project of `locks`, offline and then online, and returns the new status of the locks. */
async function installLocks(workspace: Workspace, locks: LockStatus[], isStart: boolean): Promise<LockStatus[]> {
  if (import.meta.runtimeId) return locks;
  const deadline = Date.now() + INSTALL_TIMEOUT_MS;
  let remaining = locks;
  for (const isOffline of [true, false]) {
    // A host reads skills only from the worktree itself, so a start also installs the items that a worktree inherits.
    const roots = remaining
      .filter(({ needsSync, isInherited }) => needsSync || (isInherited && isStart && isOffline))
      .map(({ root }) => root)
      .filter((root) => isTrusted(getProjectHome(workspace.user, root)));
    if (roots.length === 0) break;
    const timeoutMs = Math.max(0, Math.min(isOffline ? Infinity : NETWORK_TIMEOUT_MS, deadline - Date.now()));
    await Promise.all(roots.map((root) => runProjectSync(root, isOffline, timeoutMs)));
    remaining = await withTriggerIndex(workspace, 'checked', async (index) => index.record<LockStatus[]>(LOCKS_RECORD));
  }
  return remaining;
}

/** Identifies `step` for one state of `locks` in the session log. */
function hashLocks(step: 'attempted' | 'reported', { user }: Workspace, locks: LockStatus[]): number {
  const signatures = locks.map(({ root }) => readStatSignature(getProjectHome(user, root).lock));
  return hashWord(Channel.line, JSON.stringify([step, locks, signatures]));
}

/** Resolves when the sync ends or after `timeoutMs`. The process is detached, so that it outlives the hook. */
function runProjectSync(root: string, isOffline: boolean, timeoutMs: number): Promise<void> {
  const args = [
    resolve(process.argv[1] ?? ''),
    'sync',
    '--project',
    '--unattended',
    ...(isOffline ? ['--offline'] : []),
  ];
  return new Promise((resolveEnd) => {
    const timer = setTimeout(resolveEnd, timeoutMs);
    const onEnd = (): void => resolveEnd(clearTimeout(timer));
    spawn(process.execPath, args, { cwd: root, detached: true, stdio: 'ignore', windowsHide: true })
      .on('error', onEnd)
      .on('exit', onEnd)
      .unref();
  });
}

function addReport(response: HookResponse, unmet: LockStatus[]): HookResponse {
  const lines = unmet.map(describeUnmetLock).map(({ message, remedy }) => `${toSingleLine(message, 300)} ${remedy}`);
  const summary = "Items in this project's lessons.lock are not installed, so their guards are not enforced.";
  const text = [frameDiagnostics(`${summary} Tell the user.`, lines), response.text].filter(Boolean).join('\n');
  return {
    notice: [`lessons: ${summary} ${toSingleLine(lines.join(' '), 800)}`, response.notice].filter(Boolean).join('\n'),
    text: fitsHookOutput(text) ? text : response.text,
  };
}
