// Selects the lessons for one event. The caller stores a `History` per agent: it appends `shown`, and adds `paused` to
// `spentPauses` once the model has seen the denial. It also filters out the skills that its host lists.
import type { Config } from '../format/generated/config.ts';
import { type Action, compareText, type FinishRule, type Item } from '../format/item.ts';
import { describeBudgetLoss } from './budget-notice.ts';
import {
  formatApprovalRequest,
  frameDenial,
  frameLessons,
  framePointer,
  frameUnfinished,
  type LessonText,
  toSingleLine,
  type UnfinishedOccasion,
} from './frame.ts';
import type { Match, RecallForm } from './match.ts';

export type SelectionSettings = Required<
  Omit<Config, 'registries' | 'archived' | 'vendor' | 'dirs' | 'capture' | 'autoPromote' | 'shareStatsWeekly'>
>;

/** What selection needs in an entry's `data`. */
export interface Injectable extends Omit<LessonText, 'title'> {
  /** Unique within the library. */
  key: string;
  /** Identifies the item's registry in the session log. */
  registryHash?: number;
}

export interface Shown extends Pick<Injectable, 'key' | 'registryHash'> {
  priority: number;
  /** Only `advice` counts towards `maxLessonsPerSession`. */
  as: 'advice' | 'always' | 'denial';
  /** Set if the lesson was recalled for a failure. */
  form?: RecallForm;
}

export interface History {
  shown: readonly Shown[];
  /** Keys of the lessons whose pause now lets calls through. */
  spentPauses: readonly string[];
  /** Why the history cannot be read or written, if so. No pause can then be spent. */
  failure?: string;
  /** The host can show a permission prompt for this call. */
  canAsk?: boolean;
}

export interface Selection {
  /** If set, the call is stopped, and `text` is the reason. */
  denial?: Exclude<Action, 'advise'>;
  /** For `ask` on a host that can ask: the text of its permission prompt. */
  question?: string;
  /** Empty if no lesson is selected. */
  text: string;
  shown: Shown[];
  /** Keys of the lessons that paused this call. */
  paused: string[];
  /** For the user: the lessons that the budget shortened or omitted. */
  notice?: string;
}

type Candidate = Match<Injectable>;

/** Hosts truncate a hook's output at about 10,000 bytes. */
const MAX_OUTPUT_BYTES = 9600;
const MAX_POINTERS = 5;

export function selectLessons(matches: readonly Candidate[], history: History, settings: SelectionSettings): Selection {
  const ranked = rankMatches(matches.filter((match) => !getExclusionReason(match, settings)));
  // Advice is deferred to the next call, because some hosts drop context that comes with a denial.
  const denial = selectDenial(ranked, history);
  if (denial) return denial;
  // A pointer does not replace its lesson, and spends no budget of the triggers.
  const shown = history.shown.filter(({ form }) => form !== 'pointer');
  const triggered = ranked.filter(({ trigger }) => trigger !== 'recall');
  const advice = selectAdvice(triggered, { ...history, shown }, settings);
  const recalled = ranked.find(({ trigger }) => trigger === 'recall');
  return recalled ? appendRecalled(advice, recalled, history, settings) : advice;
}

/** Selects the matches of `finish` rules. Unlike advice, they are repeated in each turn and have no budget. */
export function selectUnfinished(
  matches: readonly Candidate[],
  settings: SelectionSettings,
  occasion: UnfinishedOccasion,
): Pick<Selection, 'text' | 'shown'> {
  const ranked = rankMatches(matches.filter((match) => !getExclusionReason(match, settings)));
  const requirements = ranked.flatMap(({ rule }) => {
    const { unlessRan } = JSON.parse(rule) as FinishRule;
    return unlessRan
      ? `No successful run of \`${unlessRan.join('` or `')}\` was seen after your last edit. A pipe or \`;\` after it hides its exit status.`
      : [];
  });
  const { text, shown } = frameUnfinished(occasion, ranked.map(toLessonText), requirements);
  return { text, shown: toShownRecords(ranked, shown, 'denial') };
}

/** Returns why `settings` exclude a match regardless of the budget, or undefined. */
export function getExclusionReason(
  { item, action, trigger }: Match<unknown>,
  settings: SelectionSettings,
): string | undefined {
  if (!settings.enabled) return 'the setting `enabled` is off';
  return (trigger === 'finish' ? item.action : action) === 'advise'
    ? getAdviceExclusionReason(item, settings)
    : undefined;
}

export function getAdviceExclusionReason(
  { priority, confidence }: Item,
  settings: SelectionSettings,
): string | undefined {
  if (!settings.autoInclude) return 'the setting `autoInclude` is off';
  if (priority < settings.minPriority) return 'its priority is below `minPriority`';
  return confidence < settings.minConfidence ? 'its confidence is below `minConfidence`' : undefined;
}

/** Resets every pause, and lets `always` lessons and high-priority lessons fire again. */
export function getHistoryAfterCompaction({ shown }: History, settings: SelectionSettings): History {
  const stillShown = shown.filter(
    ({ priority, as, form }) =>
      form === 'pointer' || (as !== 'always' && priority < settings.compactionReinjectionThreshold),
  );
  return { shown: stillShown, spentPauses: [] };
}

export function rankMatches<T extends Candidate>(matches: readonly T[]): T[] {
  return matches.toSorted(
    (a, b) =>
      b.item.priority - a.item.priority || b.item.confidence - a.item.confidence || compareText(a.data.key, b.data.key),
  );
}

function selectDenial(ranked: Candidate[], { spentPauses, failure, canAsk }: History): Selection | undefined {
  const blocks = ranked.filter(({ action }) => action === 'block');
  const pauses = ranked.filter(({ action, data }) => action === 'pause' && !spentPauses.includes(data.key));
  const asks = ranked.filter(({ action }) => action === 'ask');
  const denial = blocks.length > 0 ? 'block' : asks.length > 0 ? 'ask' : 'pause';
  // An approved call runs at once, so the user must also see the lessons that would have paused it.
  const denying = { block: blocks, ask: canAsk ? [...asks, ...pauses] : asks, pause: pauses }[denial];
  if (denying.length === 0) return undefined;
  const diagnostics = denying
    .filter(({ unevaluated }) => unevaluated)
    .map(({ data, reason }) => `The guard ${data.source} could not be evaluated on this call: ${reason}`);
  const { text, shown } =
    denial === 'pause' && failure
      ? frameDenial('unrecordedPause', denying.map(toLessonText), [failure, ...diagnostics])
      : frameDenial(denial === 'ask' && !canAsk ? 'askWithoutPrompt' : denial, denying.map(toLessonText), diagnostics);
  const paused = denial === 'pause' ? pauses.map(({ data }) => data.key) : [];
  const question = denial === 'ask' && canAsk ? formatApprovalRequest(denying.map(toLessonText)) : undefined;
  return { denial, question, text, shown: toShownRecords(denying, shown, 'denial'), paused };
}

function selectAdvice(ranked: Candidate[], history: History, settings: SelectionSettings): Selection {
  const seen = new Set(history.shown.map(({ key }) => key));
  const eligible = ranked.filter(({ item, data }) => !seen.has(data.key) && !getAdviceExclusionReason(item, settings));
  // `always` lessons have a separate budget in the same output.
  const budgetCount = new Set(eligible.map(({ trigger }) => trigger === 'always')).size;
  const budgetBytes = Math.min(settings.injectionBudgetBytes, MAX_OUTPUT_BYTES / budgetCount);
  const remainingCount = settings.maxLessonsPerSession - history.shown.filter(({ as }) => as === 'advice').length;
  const limits = { always: Infinity, advice: Math.min(settings.maxLessonsPerInjection, remainingCount) };
  const parts = (['always', 'advice'] as const).map((as) => {
    const group = eligible.filter(({ trigger }) => (trigger === 'always') === (as === 'always'));
    const lessons = group.map(toLessonText);
    const framed = frameLessons(lessons, budgetBytes, limits[as]);
    const notices = describeBudgetLoss(lessons, framed, as === 'always');
    return { text: framed.text, shown: toShownRecords(group, framed.shown, as), notices };
  });
  const text = parts.flatMap((part) => part.text || []).join('\n');
  const notice = parts.flatMap((part) => part.notices).join('\n');
  return { text, shown: parts.flatMap((part) => part.shown), paused: [], ...(notice && { notice }) };
}

/** Adds a recalled lesson to `advice`, within what the triggers have left of each budget. */
function appendRecalled(
  advice: Selection,
  { item, data, form = 'pointer' }: Candidate,
  history: History,
  settings: SelectionSettings,
): Selection {
  const shown = [...history.shown, ...advice.shown];
  const countAdvice = (records: History['shown']): number => records.filter(({ as }) => as === 'advice').length;
  const isExcluded =
    shown.some((record) => record.key === data.key && (record.form !== 'pointer' || form === 'pointer')) ||
    countAdvice(advice.shown) >= settings.maxLessonsPerInjection ||
    countAdvice(shown) >= settings.maxLessonsPerSession ||
    (form === 'pointer' && shown.filter((record) => record.form === 'pointer').length >= MAX_POINTERS);
  if (isExcluded) return advice;
  const prefix = advice.text && `${advice.text}\n`;
  const budgetBytes =
    Math.min(settings.injectionBudgetBytes, MAX_OUTPUT_BYTES) - new TextEncoder().encode(prefix).length;
  const lesson: LessonText = { ...data, title: item.title };
  const text = form === 'full' ? frameLessons([lesson], budgetBytes).text : framePointer(lesson, budgetBytes);
  if (!text) return advice;
  const record = {
    key: data.key,
    registryHash: data.registryHash,
    priority: item.priority,
    as: 'advice',
    form,
  } as const;
  return { ...advice, text: prefix + text, shown: [...advice.shown, record] };
}

function toLessonText({ item, data }: Candidate): LessonText {
  if (item.type !== 'skill') return { ...data, title: item.title };
  return { ...data, title: `Skill ${item.name ?? item.id}: ${toSingleLine(item.description, 160)}`, body: '' };
}

function toShownRecords(group: Candidate[], shown: number[], as: Shown['as']): Shown[] {
  return group
    .filter((_, index) => shown.includes(index))
    .map(({ item, data }) => ({ key: data.key, registryHash: data.registryHash, priority: item.priority, as }));
}
