// Records what happens after a firing. The records contain hashes, and no command, path or output.
import { normalizeToolName } from '../match/tools.ts';
import type { CallResult, HookEvent } from './event.ts';
import { hashText, type OpenFiring } from './firings.ts';
import { listProgramNames } from './program-names.ts';
import type { AgentLog } from './session-log.ts';

/** Records that the agent has made a call in a later reply than the one that got a lesson. */
export function recordContinuation({ callId, turns }: HookEvent, log: AgentLog, firings: OpenFiring[]): void {
  const isLater = (firing: OpenFiring): boolean =>
    Boolean(firing.isSeen) ||
    ((callId === undefined || callId !== firing.callId) && (turns?.follows(firing.mark ?? '') ?? true));
  if (firings.every(isLater)) log.append({ event: 'continued' });
}

/** Records, for advice on a failure, what failed, and whether it then succeeds or fails again. */
export async function recordResults(hookEvent: HookEvent, log: AgentLog, firings: OpenFiring[]): Promise<void> {
  const results = listResults(hookEvent);
  const failures = results.filter(({ hasFailed }) => hasFailed);
  const onFailure = firings.filter(({ on }) => on === 'failure');
  const append = (event: 'resolved' | 'recurred', matching: OpenFiring[]): void => {
    if (matching.length > 0) log.append({ event, keys: matching.map(({ key }) => key) });
  };
  // Claude Code reports a failure's output first, and its call with the batch.
  const undescribed = onFailure.filter(({ programs, isSeen }) => !programs?.length && !isSeen);
  const recalled = onFailure.filter(({ rule }) => rule === undefined);
  const error = recalled.length > 0 ? await hashError(hookEvent) : undefined;
  if (undescribed.length > 0 && (failures.length > 0 || error !== undefined))
    log.append({
      event: 'failure',
      keys: undescribed.map(({ key }) => key),
      programs: hashPrograms(failures),
      error,
    });
  if (error !== undefined)
    append(
      'recurred',
      recalled.filter((firing) => firing.isSeen && firing.error === error),
    );

  const unresolved = onFailure.filter(({ isResolved, isSeen }) => !isResolved && (isSeen || failures.length === 0));
  const succeeded = hashPrograms(results.filter(({ hasFailed }) => !hasFailed));
  append(
    'resolved',
    unresolved.filter(({ programs }) => programs?.some((program) => succeeded.includes(program))),
  );
  if (hookEvent.endsBatch && firings.some(({ isSeen }) => !isSeen)) log.append({ event: 'seen' });
}

function listResults({ readResults, observations, failedCallIds }: HookEvent): CallResult[] {
  if (readResults) return readResults();
  const hasFailed = Boolean(failedCallIds?.length) || observations.some(({ kind }) => kind === 'failure');
  return observations.flatMap((call) =>
    call.kind === 'call' ? [{ tool: call.tool, command: call.command, hasFailed }] : [],
  );
}

/** The program of a call that is not a command is its tool. */
function hashPrograms(results: CallResult[]): number[] {
  const names = results.flatMap(({ tool, command }) =>
    command === undefined ? `tool:${normalizeToolName(tool)}` : listProgramNames(command),
  );
  return [...new Set(names)].map(hashText);
}

async function hashError({ observations }: HookEvent): Promise<number | undefined> {
  const failure = observations.find(({ kind }) => kind === 'failure');
  if (failure?.kind !== 'failure') return undefined;
  const { diagnoseFailure, getErrorSignature } = await import('../capture/scan/failures.ts');
  return hashText(getErrorSignature(diagnoseFailure(failure.text).message));
}
