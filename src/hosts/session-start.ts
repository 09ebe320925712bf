// What the main agent's start adds to lessons: capture instructions, error reports and background maintenance.
import { existsSync } from 'node:fs';
import { TEACHING } from '../capture/teaching.ts';
import { toFailure } from '../format/errors.ts';
import { hasSyncedRecently, readBackgroundSync, writeBackgroundSync } from '../home/background-sync.ts';
import { resolveWorkspace, type Workspace } from '../home/paths.ts';
import { readSettings, readValidSettings, type Settings } from '../home/settings.ts';
import type { HookEvent, HookResponse } from '../hook/event.ts';
import { fitsHookOutput } from '../hook/output-limit.ts';
import { formatGuardError, listGuardErrors } from '../library/guards/list-errors.ts';
import { frameDiagnostics, toSingleLine } from '../match/frame.ts';
import type { Adapter } from './adapter.ts';
import { takeHeldNotice } from './held-notice.ts';
import { runDetached } from './run-command.ts';

type EventHandler = () => Promise<HookResponse>;

const joinLines = (...lines: (string | undefined)[]): string => lines.filter(Boolean).join('\n');
/** The committed runtime has no `scan` or `sync`. Where `lessons` is installed, its user-level hook starts them. */
const isScanEnabled = ({ capture }: Settings): boolean =>
  !import.meta.runtimeId && (capture === 'observe' || capture === 'auto');

/** Wraps the handler `next` for an `event` that starts a conversation or opens a new context. */
export async function handleStart(event: HookEvent, adapter: Adapter, next: EventHandler): Promise<HookResponse> {
  const { cwd, opensContext } = event;
  const isNewConversation = event.phase === 'start' && !event.compaction;
  const handler: EventHandler =
    opensContext && adapter.hasScannedTranscripts ? async () => appendTeaching(await next(), cwd) : next;
  const response = await (isNewConversation ? startConversation(cwd, handler) : handler());
  // `startConversation` reports a library that cannot be loaded at all.
  const errors = await listGuardErrorMessages(cwd).catch(() => []);
  if (errors.length === 0) return response;
  const summary = `Guards that could not be fully loaded, and may not be enforced: ${errors.length}.`;
  const notice = `lessons: ${summary} ${toSingleLine(errors.join('; '), 400)}. Run \`lessons doctor\`.`;
  const text = frameDiagnostics(`${summary} Tell the user to run \`lessons doctor\`.`, errors);
  return {
    ...response,
    ...(isNewConversation && { notice: joinLines(notice, response.notice) }),
    ...(opensContext && { text: joinLines(text, response.text) }),
  };
}

/** Appends the instructions for `#lesson` blocks, if they fit after the lessons. */
function appendTeaching(response: HookResponse, cwd: string): HookResponse {
  const text = joinLines(response.text, TEACHING);
  const isEnabled = isScanEnabled(readValidSettings(resolveWorkspace({ cwd })));
  return isEnabled && fitsHookOutput(text) ? { ...response, text } : response;
}

async function listGuardErrorMessages(cwd: string): Promise<string[]> {
  const workspace = resolveWorkspace({ cwd });
  return readValidSettings(workspace).enabled ? (await listGuardErrors(workspace)).map(formatGuardError) : [];
}

/** Reports any error as a notice, because other events cannot show one to the user. */
async function startConversation(cwd: string, handleEvent: EventHandler): Promise<HookResponse> {
  try {
    const workspace = resolveWorkspace({ cwd });
    const settings = readSettings(workspace);
    if (!settings.enabled) return {};
    const response = await handleEvent();
    const heldNotice = takeHeldNotice(workspace.user);
    if (isScanEnabled(settings)) runDetached(['scan', '--unattended'], workspace.user.root);
    if (!import.meta.runtimeId && !hasSyncedRecently(workspace.user)) await runPeriodicMaintenance(workspace);
    return heldNotice ? { ...response, notice: joinLines(response.notice, heldNotice) } : response;
  } catch (error) {
    const reason = toSingleLine(toFailure(error).message, 400);
    return {
      notice: `lessons is not working: ${reason}. Guards are still checked against their files. Run \`lessons doctor\`.`,
    };
  }
}

async function runPeriodicMaintenance({ user, cwd }: Workspace): Promise<void> {
  writeBackgroundSync(user, readBackgroundSync(user) ?? { errors: [] });
  (await import('../hook/stats/history.ts')).compactOldLogs(user);
  // A project's registries may revoke an item, even if the user has no subscription.
  if (existsSync(user.config) || (await import('../home/homes.ts')).listSyncedProjects(user).length > 0)
    runDetached(['hook', 'background-sync'], cwd);
}
