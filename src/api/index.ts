// The typed library: one function per user operation. Each loads its code on first use.

export type { ImportReport } from '../capture/import/import-file.ts';
export type { LessonInput } from '../capture/lesson-input.ts';
export type { AcceptedLesson } from '../capture/review/accept.ts';
export type { Diagnostic } from '../format/diagnostic.ts';
export { type Failure, LessonsError } from '../format/errors.ts';
export type { Action, IncludeOrigin, Item, ItemFile, ItemType, Triggers } from '../format/item.ts';
export type { WorkspaceOptions as PlaceOptions } from '../home/paths.ts';
export type { Setting } from '../home/settings.ts';
export type { Recommendation } from '../hook/stats/recommend.ts';
export type { WeeklyUse } from '../hook/stats/report.ts';
export type { Outcomes, Use } from '../hook/usage.ts';
export type { Filters, Listing } from '../library/listing.ts';
export type { Progress } from '../library/registries/registry.ts';
export type { QueueResult } from '../propose/queue.ts';
export type { ItemChange } from '../publish/changes.ts';
export type { FiringRate } from '../publish/replay.ts';
export type { SiteOptions } from '../site/origin.ts';
export type { ItemDiff } from '../sync/diff-home.ts';
export type { FileDiff, IncomingFileDiff } from '../sync/diff-item.ts';
export type { Change, HomeReport, Outcome, RegistryState } from '../sync/report.ts';
export type { CodeConfirmation, UpdatePolicy } from '../sync/resolve-sync-state.ts';
export type { UpdateLogEntry } from '../sync/update-log.ts';
export type { AddOptions, AddResult as Added } from './add.ts';
export type { Archived } from './archive.ts';
export type { BuildOptions, BuildResult } from './build.ts';
export type { CaptureStatus } from './capture-status.ts';
export type { DiffOptions, DiffReport } from './diff.ts';
export type { Edited, LessonChanges } from './edit.ts';
export type { ImportOptions } from './import.ts';
export type { IncludeOptions, IncludeResult } from './include.ts';
export type { InitOptions, InitResult } from './init.ts';
export type { ListOptions } from './list.ts';
export type { LogOptions } from './log.ts';
export type { Finding, Matched, MatchQuery } from './match.ts';
export type { Preview, PreviewBuild, PreviewOptions } from './preview.ts';
export type { DueLesson, Promoted, PromoteOptions } from './promote.ts';
export type {
  ProposalPreview,
  ProposeAllOptions,
  ProposeOptions,
  ProposeResult,
  ShareOptions,
  ShareResult,
} from './propose.ts';
export type { PublishOptions, PublishResult } from './publish.ts';
export type { Recalled, RecallOptions } from './recall.ts';
export type { RegistryListing } from './registries.ts';
export type { AcceptOptions, CandidateListing, ListCandidatesOptions } from './review.ts';
export type { ScanOptions, ScanReport } from './scan.ts';
export type { SearchOptions, SearchResult } from './search.ts';
export type { SharedStats, ShareStatsOptions } from './share-stats.ts';
export type { ShownItem, ShowOptions } from './show.ts';
export type { SilencedGuard } from './silenced-guards.ts';
export type { PatternProblem, Stats, StatsOptions } from './stats.ts';
export type { SyncOptions, SyncReport } from './sync.ts';
export type { TestOptions, TestResult } from './test.ts';
export type { Noise, SetTriggersOptions, TriggerDraft, TriggerReview, TriggerVerdict } from './triggers.ts';
export type { ValidateOptions, Validation } from './validate.ts';

function lazy<Module, Name extends keyof Module>(load: () => Promise<Module>, name: Name): Module[Name] {
  return (async (...args: unknown[]) =>
    ((await load())[name] as (...args: unknown[]) => unknown)(...args)) as Module[Name];
}

export const init = lazy(() => import('./init.ts'), 'initRegistry');
export const include = lazy(() => import('./include.ts'), 'includeRegistry');
export const test = lazy(() => import('./test.ts'), 'testRegistry');
export const preview = lazy(() => import('./preview.ts'), 'startPreview');
export const validate = lazy(() => import('./validate.ts'), 'validatePaths');
export const build = lazy(() => import('./build.ts'), 'buildStaticFiles');
export const publish = lazy(() => import('./publish.ts'), 'publishIndex');

export const sync = lazy(() => import('./sync.ts'), 'syncRegistries');
export const status = lazy(() => import('./sync.ts'), 'getSyncStatus');
export const listSilencedGuards = lazy(() => import('./silenced-guards.ts'), 'listSilencedGuards');
export const diff = lazy(() => import('./diff.ts'), 'diffSyncedItem');
export const log = lazy(() => import('./log.ts'), 'listUpdates');
export const reset = lazy(() => import('./reset.ts'), 'resetSyncedItem');
export const listRegistries = lazy(() => import('./registries.ts'), 'listRegistries');
export const removeRegistry = lazy(() => import('./registries.ts'), 'removeRegistry');

export const search = lazy(() => import('./search.ts'), 'searchLibrary');
export const list = lazy(() => import('./list.ts'), 'listItems');
export const show = lazy(() => import('./show.ts'), 'showItem');
export const recall = lazy(() => import('./recall.ts'), 'recallLessons');
export const refresh = lazy(() => import('./refresh.ts'), 'refreshLibrary');

export const match = lazy(() => import('./match.ts'), 'matchLessons');
export const stats = lazy(() => import('./stats.ts'), 'getStats');
export const shareStats = lazy(() => import('./share-stats.ts'), 'shareStats');

export const add = lazy(() => import('./add.ts'), 'addLesson');
export const importLessons = lazy(() => import('./import.ts'), 'importLessons');
export const scan = lazy(() => import('./scan.ts'), 'scanTranscripts');
export const listCandidates = lazy(() => import('./review.ts'), 'listCandidates');
export const acceptCandidate = lazy(() => import('./review.ts'), 'acceptCandidate');
export const rejectCandidate = lazy(() => import('./review.ts'), 'rejectCandidate');
export const captureStatus = lazy(() => import('./capture-status.ts'), 'getCaptureStatus');
export const edit = lazy(() => import('./edit.ts'), 'editItem');
export const archive = lazy(() => import('./archive.ts'), 'archiveItem');
export const restore = lazy(() => import('./archive.ts'), 'restoreItem');
export const promote = lazy(() => import('./promote.ts'), 'promoteLessons');
export const listDue = lazy(() => import('./promote.ts'), 'listDueLessons');
export const reviewTriggers = lazy(() => import('./triggers.ts'), 'reviewTriggers');
export const setTriggers = lazy(() => import('./triggers.ts'), 'setTriggers');
export const propose = lazy(() => import('./propose.ts'), 'proposeItem');
export const proposeAll = lazy(() => import('./propose.ts'), 'proposeItems');
export const share = lazy(() => import('./propose.ts'), 'shareItem');

export const listSettings = lazy(() => import('./settings.ts'), 'listSettings');
export const getSetting = lazy(() => import('./settings.ts'), 'getSetting');
export const setSetting = lazy(() => import('./settings.ts'), 'setSetting');
