// Hints for a user who has not subscribed to a registry yet.
import type { SyncReport } from '../api/sync.ts';
import { readValidConfig } from '../home/config.ts';
import { resolveWorkspace } from '../home/paths.ts';
import { hasSetupTime } from '../home/setup-time.ts';
import { isTrusted } from '../home/trust.ts';
import { STARTER } from '../library/registries/subscription.ts';
import type { Output } from './output.ts';

/** Returns false if the user home has never had a subscription, and no subscription of the project has been synced. */
export function hasSyncedBefore(): boolean {
  const { user, project } = resolveWorkspace();
  if (readValidConfig(user).registries) return true;
  return project !== undefined && readValidConfig(project).registries !== undefined && isTrusted(project);
}

/** Prints the steps that remain after a user's first sync. */
export function printNextSteps({ homes }: SyncReport, out: Output): void {
  const registries = homes.flatMap((home) => home.registries);
  if (registries.every(({ error }) => error)) return;
  out.line();
  if (registries.some(({ source }) => source === STARTER.source))
    out.line('Try: ', ['bold', 'lessons search "git stash"']);
  else
    out.line(
      "The starter registry's guards against irreversible commands are not installed. Add them with `lessons sync starter`.",
    );
  if (!hasSetupTime(resolveWorkspace().user)) out.line('Next: run `lessons setup` to connect your agents.');
}
