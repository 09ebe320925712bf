// Measures how often lessons would have fired in the user's own conversations.
import type { Diagnostic } from '../format/diagnostic.ts';
import { getHostConfigDirectory } from '../home/host-directories.ts';
import type { Workspace } from '../home/paths.ts';
import { findTranscripts } from '../transcripts/find.ts';
import { Transcript } from '../transcripts/transcript.ts';
import {
  createIndexLoader,
  type FiringRate,
  type Lesson,
  NOISY_RATE,
  type RecordedEvent,
  replayEvents,
} from './replay.ts';

export interface Noise extends Pick<FiringRate, 'fired' | 'rate' | 'samples'> {
  events: 'calls' | 'prompts';
}

export interface NoiseReport {
  /** The number of shell calls and prompts that were replayed. */
  replayed: Record<Noise['events'], number>;
  /** The noisy lessons, by file. */
  noise: Map<string, Noise>;
  /** Patterns that timed out. */
  failures: Diagnostic[];
}

/** In a short history, fewer firings than this say nothing about the rate. */
const MIN_NOISY_FIRINGS = 3;

/** Calls and prompts are rated separately, because the many calls would hide a keyword that is in most prompts. */
export async function measureNoise({ user }: Workspace, lessons: Lesson[]): Promise<NoiseReport> {
  const files = findTranscripts((host) => getHostConfigDirectory(host, user.root));
  const prompts: RecordedEvent[] = [];
  function* readCalls(): Iterable<RecordedEvent> {
    for (const file of files)
      for (const event of new Transcript(file).events()) {
        if (event.kind === 'shell') yield event;
        if (event.kind === 'user') prompts.push({ prompt: event.text });
      }
  }
  const report: NoiseReport = { replayed: { calls: 0, prompts: 0 }, noise: new Map(), failures: [] };
  const loadIndex = createIndexLoader(lessons);
  for (const [events, recorded] of [
    ['calls', readCalls()],
    ['prompts', prompts],
  ] as const) {
    const replay = await replayEvents(lessons, recorded, report.failures, loadIndex);
    report.replayed[events] = replay.calls;
    for (const { file, fired, rate, samples } of replay.lessons)
      if (fired >= MIN_NOISY_FIRINGS && rate >= NOISY_RATE) report.noise.set(file, { events, fired, rate, samples });
  }
  return report;
}
