import { homedir, tmpdir } from 'node:os';
import { isAbsolute, join, relative } from 'node:path';
import { getSessionLogFile } from '../home/log-file.ts';
import { isInside, resolveWorkspace, type Workspace } from '../home/paths.ts';
import { mayReportRevocations } from '../home/revoked-items.ts';
import { LOCKS_RECORD, withTriggerIndex } from '../library/trigger-index.ts';
import type { LockStatus } from '../library/view.ts';
import type { Observation } from '../match/observation.ts';
import type { HookEvent, HookResponse } from './event.ts';
import { listOpenFirings } from './firings.ts';
import { isProbe, PROBE_LOG } from './probe.ts';
import type { HookContext } from './select-response.ts';
import { type AgentLog, collectPauses, openAgentLog, recordCompaction } from './session-log.ts';

export interface HandleEventOptions {
  /** Throws `stale-triggers` instead of compiling the index, whose memory a resident process would retain. */
  cachedOnly?: boolean;
}

/** Returns the response to `hookEvent`, and records it in the session log. */
export async function handleHookEvent(
  host: string,
  hookEvent: HookEvent,
  { cachedOnly }: HandleEventOptions = {},
): Promise<HookResponse> {
  const workspace = resolveAccessibleWorkspace(hookEvent.cwd);
  const file = getSessionLogFile(workspace.user, host, hookEvent.conversation);
  const log = isProbe(hookEvent) ? PROBE_LOG : openAgentLog(file, hookEvent.agent);
  const context = { hookEvent, workspace, log };
  if (hookEvent.phase === 'end' && hookEvent.readResults) await recordOutcomes(hookEvent, log, 'results');
  if (hookEvent.phase === 'end') return (await import('./turn-end.ts')).handleTurnEnd(context, file);
  recordProgress(hookEvent, log);
  if (hasFailedCall(hookEvent) && log.readRecords().some(({ event }) => event === 'steps'))
    (await import('./finish-log.ts')).recordFailedCalls(hookEvent, log);
  if (hookEvent.phase === 'call') await recordOutcomes(hookEvent, log, 'call');
  const response = await reportRevocations(context, await respondToObservations(context, cachedOnly));
  if (hookEvent.phase === 'result' || hookEvent.readResults) await recordOutcomes(hookEvent, log, 'results');
  if (hookEvent.skill && !response.denial)
    await (await import('./skill-log.ts')).recordSkillUse(context, hookEvent.skill).catch(() => {});
  if (hookEvent.phase !== 'prompt') return response;
  const boundary = log.readRecords().findLast(({ event }) => event === 'ended' || event === 'returned');
  const deferred = boundary && (await (await import('./finish-turn.ts')).startTurn(context, boundary));
  return deferred ? { ...response, text: [deferred, response.text].filter(Boolean).join('\n') } : response;
}

/** Loads no code unless a firing awaits `subject`. Never throws, so that statistics cannot cancel a denial. */
async function recordOutcomes(hookEvent: HookEvent, log: AgentLog, subject: 'call' | 'results'): Promise<void> {
  const firings = listOpenFirings(log.readRecords());
  const isAwaited = firings.some(({ on, rule, isSeen, isResolved }) =>
    subject === 'call'
      ? !on || !isSeen
      : (hookEvent.endsBatch && !isSeen) || (on === 'failure' && (!isResolved || rule === undefined)),
  );
  if (!isAwaited) return;
  await import('./outcome-log.ts')
    .then(({ recordContinuation, recordResults }) =>
      (subject === 'call' ? recordContinuation : recordResults)(hookEvent, log, firings),
    )
    .catch(() => {});
}

async function reportRevocations({ hookEvent, workspace }: HookContext, response: HookResponse): Promise<HookResponse> {
  const { phase, agent } = hookEvent;
  if ((phase !== 'start' && phase !== 'prompt') || agent || isProbe(hookEvent)) return response;
  if (!mayReportRevocations(workspace, phase === 'start')) return response;
  return (await import('./report-revocations.ts')).addRevocationReport(workspace, hookEvent, response);
}

function hasFailedCall({ phase, failedCallIds, observations }: HookEvent): boolean {
  if (failedCallIds) return failedCallIds.length > 0;
  return phase === 'result' && observations.some(({ kind }) => kind === 'failure');
}

async function respondToObservations(context: HookContext, cachedOnly: boolean | undefined): Promise<HookResponse> {
  const { hookEvent } = context;
  if (hookEvent.observations.length === 0) return {};
  const observations = hookEvent.observations.map((observation) => resolveObservationPaths(observation, context));
  try {
    const response = await respondFromIndex(context, observations, cachedOnly);
    if (response.denial || !hookEvent.inputError) return response;
  } catch (error) {
    if (hookEvent.phase !== 'call' || cachedOnly) throw error;
  }
  return (await import('./fallback.ts')).respondFromFiles(context, observations);
}

/** The user's guards also apply where `cwd` cannot be resolved. */
function resolveAccessibleWorkspace(cwd: string): Workspace {
  try {
    return resolveWorkspace({ cwd });
  } catch {
    return { ...resolveWorkspace({ cwd: homedir() }), cwd };
  }
}

async function respondFromIndex(
  context: HookContext,
  observations: Observation[],
  cachedOnly = false,
  checksLocks = !isProbe(context.hookEvent),
): Promise<HookResponse> {
  const { hookEvent, workspace } = context;
  const isToolEvent = hookEvent.phase === 'call' || hookEvent.phase === 'result';
  // A probe has no earlier prompt that would have detected an edited file.
  const freshness = isProbe(hookEvent) ? 'checked' : cachedOnly ? 'cached' : isToolEvent ? 'trusted' : 'checked';
  let locks: LockStatus[] = [];
  const result = await withTriggerIndex(workspace, freshness, async (index) => {
    locks = checksLocks && workspace.project ? index.record<LockStatus[]>(LOCKS_RECORD) : [];
    if (!locks.some(({ needsSync, error }) => needsSync || error || hookEvent.phase === 'start')) locks = [];
    if (locks.length > 0) return undefined;
    const positions = index.candidates(observations);
    const hasFailure = observations.some(({ kind }) => kind === 'failure');
    if (positions.length === 0 && !hasFailure) return undefined;
    const { attachText, matchCandidates } = await import('../library/match-candidates.ts');
    const result = await matchCandidates(workspace, index, positions, observations);
    // Some hosts report a failure with the next call, whose denial must not depend on the search index.
    const mayDeny = hookEvent.phase === 'call' && result.matches.some(({ action }) => action !== 'advise');
    if (!hasFailure || mayDeny) return result;
    const { recallForFailure } = await import('../library/recall-failure.ts');
    const recalled = await recallForFailure(workspace, index, observations, result.matches, attachText);
    return { ...result, matches: [...result.matches, ...recalled] };
  });
  if (locks.length > 0) {
    const respond = (): Promise<HookResponse> => respondFromIndex(context, observations, cachedOnly, false);
    return (await import('./lock-install.ts')).respondWithLocks(context, locks, cachedOnly, respond);
  }
  if (!result?.matches.length && !result?.problems.length && !result?.finishSteps) return {};
  return (await import('./select-response.ts')).selectResponse(context, result);
}

/** Writes only records that affect a later response, so a conversation without a match has no log file. */
function recordProgress({ compaction, endsBatch }: HookEvent, log: AgentLog): void {
  const records = compaction || endsBatch ? log.readRecords() : [];
  if (endsBatch && [...collectPauses(records).values()].some(({ state }) => state === 'unseen'))
    log.append({ event: 'seen' });
  if (records.length > 0) recordCompaction(log, compaction);
}

/** A workspace has real paths, whereas the host's working directory may contain a symlink. */
function resolveObservationPaths(observation: Observation, { hookEvent, workspace }: HookContext): Observation {
  if (observation.kind !== 'call') return observation;
  const { cwd } = hookEvent;
  const toRealPath = (path: string): string =>
    isInside(path, cwd) && isAbsolute(path) ? join(workspace.cwd, relative(cwd, path)) : path;
  const files = observation.files?.map((file) => ({ ...file, path: toRealPath(file.path) }));
  return {
    ...observation,
    files,
    cwd: workspace.cwd,
    root: workspace.project?.root,
    home: workspace.user.root,
    hostCwd: cwd,
    temp: tmpdir(),
  };
}
