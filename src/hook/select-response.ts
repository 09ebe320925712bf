// Selects the response to an event. The session log supplies the lessons already shown and the pauses already spent.
import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { Workspace } from '../home/paths.ts';
import { readValidSettings } from '../home/settings.ts';
import { frameDenial } from '../match/frame.ts';
import { Channel, hashWord } from '../match/index/keys.ts';
import type { Match, MatchResult } from '../match/match.ts';
import {
  getHistoryAfterCompaction,
  type Injectable,
  type SelectionSettings,
  type Shown,
  selectLessons,
} from '../match/select.ts';
import { describeFirings, recordRecurrences } from './describe-firings.ts';
import { isDenialByOtherHook } from './duplicate-hooks.ts';
import type { HookEvent, HookResponse } from './event.ts';
import { recordFinishSteps } from './finish-log.ts';
import {
  type AgentLog,
  collectPauses,
  type Denial,
  type Pause,
  recordCompaction,
  type SessionLogRecord,
} from './session-log.ts';

export interface HookContext {
  hookEvent: HookEvent;
  workspace: Workspace;
  log: AgentLog;
}

type LessonMatch = Match<Injectable>;

/** For a host without turn tracking: calls of one batch arrive within this interval, and a new model reply does not. */
const ROUND_TRIP_MS = 500;

export function selectResponse(context: HookContext, result: MatchResult<Injectable>): HookResponse {
  const { hookEvent, workspace, log } = context;
  const response = selectLessonResponse(context, result);
  if (result.finishSteps && hookEvent.phase === 'call' && readValidSettings(workspace).enabled)
    recordFinishSteps(hookEvent, log, result.finishSteps, response);
  return response;
}

function selectLessonResponse(context: HookContext, { matches, problems }: MatchResult<Injectable>): HookResponse {
  const { hookEvent, workspace, log } = context;
  const settings = readValidSettings(workspace);
  if (!settings.enabled) return {};
  recordCompaction(log, hookEvent.compaction);
  for (const { data, rule, reason } of problems) {
    const isRecorded = (record: SessionLogRecord): boolean =>
      record.event === 'problem' && record.key === data.key && record.rule === rule;
    if (!log.readRecords().some(isRecorded)) log.append({ event: 'problem', key: data.key, rule, reason });
  }
  const lessonMatches = matches
    .filter((match) => !isListedByHost(match, context))
    .map((match): LessonMatch => (hookEvent.phase === 'call' ? match : { ...match, action: 'advise' }));
  recordRecurrences(hookEvent, log, lessonMatches);
  const limits = { ...settings, autoInclude: settings.autoInclude && !hookEvent.dropsAdvice };
  for (;;) {
    const response = trySelectResponse(context, lessonMatches, limits);
    if (response) return response;
  }
}

function isListedByHost({ item, data }: LessonMatch, { hookEvent, workspace: { project, cwd } }: HookContext): boolean {
  const hasSkill = (directory: string): boolean =>
    existsSync(resolve(project?.root ?? cwd, directory, basename(dirname(data.path)), 'SKILL.md'));
  return item.type === 'skill' && Boolean(hookEvent.skillDirectories?.some(hasSkill));
}

/** Returns undefined if a concurrent hook recorded advice first, which may change the selection. */
function trySelectResponse(
  context: HookContext,
  matches: LessonMatch[],
  settings: SelectionSettings,
): HookResponse | undefined {
  const { hookEvent, log } = context;
  const records = readEarlierRecords(context);
  const history = listShown(records, settings);
  const hasStarted = history.some(({ as }) => as === 'always');
  const pauses = collectPauses(records);
  const spentPauses = matches
    .filter((match) => match.action === 'pause' && isSpent(pauses.get(getPauseId(match, hookEvent)), hookEvent))
    .map(({ data }) => data.key);
  const candidates = matches.filter(({ trigger }) => trigger !== 'always' || !hasStarted);
  const agentHistory = { shown: history, spentPauses, canAsk: hookEvent.canAsk };
  const { denial, question, text, shown, paused, notice } = selectLessons(candidates, agentHistory, settings);
  if (denial) {
    const pauseIds = matches
      .filter(({ data }) => paused.includes(data.key))
      .map((match) => getPauseId(match, hookEvent));
    const isPrompt = question ? true : undefined;
    if (!recordDenial(context, { denial, shown: describeFirings(shown, text), paused, pauseIds, isPrompt })) return {};
    const { failure } = log;
    if (!failure || denial !== 'pause') return { denial, question, text };
    return { denial, text: selectLessons(candidates, { ...agentHistory, failure }, settings).text };
  }
  const repeated = spentPauses.filter((key) => pauses.has(key) && pauses.get(key)?.state !== 'repeated');
  if (repeated.length > 0) log.append({ event: 'repeated', keys: repeated, ...identifyCall(hookEvent) });
  if (!text) return {};
  const by = Math.random().toString(36).slice(2);
  const origin = { by, mark: hookEvent.turns?.mark, callId: hookEvent.callId };
  log.append({
    event: 'advised',
    shown: describeFirings(shown, text, matches),
    after: filterAdvice(records).length,
    ...origin,
  });
  // Unrecorded advice would be repeated on every event.
  if (log.failure) return {};
  const currentAdvice = filterAdvice(log.readRecords());
  const hasLostRace =
    currentAdvice.length > filterAdvice(records).length && !currentAdvice.some((record) => record.by === by);
  return hasLostRace ? undefined : { text, ...(notice && { notice }) };
}

/** Omits another hook's denial of the current call, which the model has not seen. */
const readEarlierRecords = ({ hookEvent, log }: HookContext): SessionLogRecord[] =>
  log.readRecords().filter((record) => !isDenialByOtherHook(record, hookEvent.callId));

const identifyCall = (hookEvent: HookEvent): { call: number; callId?: string } => ({
  call: hashCall(hookEvent),
  callId: hookEvent.callId,
});

/** Returns false if another hook has already given the host the same denial of this call. */
function recordDenial({ hookEvent, log }: HookContext, denial: Denial): boolean {
  const { call, callId } = identifyCall(hookEvent);
  log.append({ event: 'denied', ...denial, mark: hookEvent.turns?.mark, call, callId });
  const isSameDenial = (record: SessionLogRecord): boolean =>
    record.event === 'denied' && record.call === call && record.denial === denial.denial;
  return !log.readRecords().some((record) => isDenialByOtherHook(record, callId) && isSameDenial(record));
}

/** Pauses a call on which no guard could be evaluated. Returns an empty response when the call is repeated. */
export function pauseUnevaluatedCall(context: HookContext, reason: string): HookResponse {
  const { hookEvent, workspace, log } = context;
  const pauseId = `unevaluated ${hashCallTarget(hookEvent)}`;
  if (
    !readValidSettings(workspace).enabled ||
    isSpent(collectPauses(readEarlierRecords(context)).get(pauseId), hookEvent)
  )
    return {};
  if (!recordDenial(context, { denial: 'pause', shown: [], paused: [], pauseIds: [pauseId] })) return {};
  const diagnostic = `The guards could not be evaluated on this call: ${reason}`;
  const { text } = log.failure
    ? frameDenial('unrecordedPause', [], [log.failure, diagnostic])
    : frameDenial('pause', [], [diagnostic]);
  return { denial: 'pause', text };
}

/** A pause for a failed evaluation has its own id, so that it does not spend the lesson's regular pause. */
function getPauseId({ data, unevaluated }: LessonMatch, hookEvent: HookEvent): string {
  if (!unevaluated) return data.key;
  return `${data.key} ${unevaluated === 'rule' ? 'invalid' : hashCallTarget(hookEvent)}`;
}

/** Excludes the written content, which a model rarely repeats byte for byte. */
function hashCallTarget({ observations }: HookEvent): number {
  const calls = observations.filter((observation) => observation.kind === 'call');
  return hashWord(Channel.line, JSON.stringify(calls, ['tool', 'command', 'files', 'path']));
}

const filterAdvice = (records: SessionLogRecord[]): Extract<SessionLogRecord, { event: 'advised' }>[] =>
  records.filter((record) => record.event === 'advised');

function isSpent(pause: Pause | undefined, hookEvent: HookEvent): boolean {
  if (pause?.state !== 'unseen') return pause !== undefined;
  const follows = pause.mark === undefined ? undefined : hookEvent.turns?.follows(pause.mark);
  // A model does not make the very same call twice in one reply.
  const isRepeat = hookEvent.startedAt !== undefined && pause.call === hashCall(hookEvent);
  // A timestamp in the future, after a clock change, must not extend the pause.
  const elapsedMs = pause.at > Date.now() ? Infinity : (hookEvent.startedAt ?? Date.now()) - pause.at;
  return follows ?? elapsedMs > (isRepeat ? 0 : ROUND_TRIP_MS);
}

const hashCall = ({ observations }: HookEvent): number =>
  hashWord(Channel.line, JSON.stringify(observations.filter(({ kind }) => kind === 'call')));

/** Returns the lessons that the agent's context still holds. */
function listShown(records: readonly SessionLogRecord[], settings: SelectionSettings): readonly Shown[] {
  let shown: Shown[] = [];
  for (const record of records) {
    if (record.event === 'compacted')
      shown = [...getHistoryAfterCompaction({ shown, spentPauses: [] }, settings).shown];
    if ('shown' in record) shown.push(...record.shown);
  }
  return shown;
}
