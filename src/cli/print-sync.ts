import type { Change, HomeReport, Outcome, Progress, SyncReport } from '../api/index.ts';
import { formatBytes } from '../format/limits.ts';
import { needsAttention } from '../sync/report.ts';
import { EXIT, type ExitStatus } from './command.ts';
import { formatCount, type Output, type Part } from './output.ts';

const DRY_RUN_LABELS: Partial<Record<Outcome, string>> = {
  added: 'to add',
  updated: 'to update',
  removed: 'to remove',
  revoked: 'to revoke',
  adopted: 'to adopt',
};
// Above this count per action, routine changes are counted instead of listed.
const MAX_LISTED_CHANGES = 40;

export function formatProgress({ phase, registry = '', done, total }: Progress): string {
  if (phase === 'waiting') return 'Waiting for another sync to end';
  if (phase === 'fetching') return `Fetching ${registry}${done ? `: ${formatBytes(done)}` : ''}`;
  return `${phase === 'reading' ? `Reading ${registry}` : 'Installing'}: ${done} of ${total}`;
}

export function getSyncExitStatus({ homes }: SyncReport, { failOnFetchError = true } = {}): ExitStatus {
  const changes = homes.flatMap((home) => home.changes);
  const hasFetchError = failOnFetchError && homes.some(({ registries }) => registries.some(({ error }) => error));
  if (hasFetchError || changes.some(({ action }) => action === 'failed')) return EXIT.failed;
  return changes.some(needsAttention) ? EXIT.attention : EXIT.done;
}

export function printSync(report: SyncReport, out: Output): void {
  out.result(report, () => {
    const homes = report.homes.filter(({ registries, changes }) => registries.length + changes.length > 0);
    if (homes.length === 0)
      out.line('No registry is subscribed. Add one with `lessons sync SOURCE`, or `lessons sync starter`.');
    for (const home of homes) printHome(home, report.dryRun, out);
    if (homes.some(({ changes }) => changes.some(({ action }) => action === 'conflict'))) {
      out.line();
      out.line(
        "See a conflict with `lessons diff ID`. `lessons reset ID` takes the registry's version and backs up yours.",
      );
    }
  });
  for (const { name, error } of report.homes.flatMap(({ registries }) => registries))
    if (error) out.failure('error', error, `${name}: `);
}

function printHome({ dir, registries, changes }: HomeReport, dryRun: boolean, out: Output): void {
  const getLabel = (action: Outcome): string => (dryRun && DRY_RUN_LABELS[action]) || action;
  out.line(['bold', dir]);
  for (const name of new Set([...registries.map((state) => state.name), ...changes.map(({ registry }) => registry)])) {
    const state = registries.find((other) => other.name === name);
    const registryChanges = changes.filter(({ registry }) => registry === name);
    const totals = new Map<Outcome, number>();
    for (const { action } of registryChanges) totals.set(action, (totals.get(action) ?? 0) + 1);
    const summary = [...totals].map(([action, total]) => `${total} ${getLabel(action)}`).join(', ');
    const isUnread = state?.error && state.items === 0;
    const size =
      state &&
      !isUnread &&
      (state.selected < state.items
        ? `${state.selected} of ${formatCount(state.items, 'item')}`
        : formatCount(state.items, 'item'));
    const details = state ? [state.commit?.slice(0, 7), size].filter(Boolean).join(', ') : 'unsubscribed';
    out.line(
      `  ${name}`,
      ['dim', details && ` (${details})`],
      `: ${summary || (state?.error ? 'left as it was' : state?.behind ? 'as locked' : 'up to date')}`,
    );
    for (const change of registryChanges) {
      const isRoutine = change.action in DRY_RUN_LABELS && !change.detail;
      if (isRoutine && !dryRun && (totals.get(change.action) ?? 0) > MAX_LISTED_CHANGES) continue;
      out.line(
        '    ',
        styleChange(change, getLabel(change.action).padEnd(10)),
        ` ${change.id}`,
        ['dim', change.type === 'skill' ? ' (skill)' : ''],
        change.detail ? `: ${change.detail}` : '',
      );
    }
    if (state?.behind) {
      const { commit, changes: count } = state.behind;
      const text = `the lock is behind${commit ? ` ${commit.slice(0, 7)}` : ''} by ${formatCount(count, 'item')}`;
      out.line(
        '    ',
        ['yellow', 'behind'.padEnd(10)],
        ` ${text}; see \`lessons diff\`, and run \`lessons sync --project --update\``,
      );
    }
    if (state?.passedOver) {
      const count = formatCount(state.passedOver.length, 'item');
      const text = `passed over ${count}, such as ${state.passedOver[0]?.path}; --json lists them, and --include PATH installs one`;
      out.line('    ', ['dim', text]);
    }
    for (const warning of state?.warnings ?? []) out.line('    ', ['yellow', 'warning'.padEnd(10)], ` ${warning}`);
  }
}

function styleChange(change: Change, text: string): Part {
  return [['failed', 'revoked'].includes(change.action) ? 'red' : needsAttention(change) ? 'yellow' : 'green', text];
}
