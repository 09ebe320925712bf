// Matches lessons against recorded shell calls and prompts.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Diagnostic } from '../format/diagnostic.ts';
import { LessonsError } from '../format/errors.ts';
import { compareText, type Item } from '../format/item.ts';
import { runWithTimeout } from '../format/regex-timeout.ts';
import { getHostConfigDirectory } from '../home/host-directories.ts';
import type { Workspace } from '../home/paths.ts';
import { compileIndex } from '../match/index/compile.ts';
import { matchIndex } from '../match/index/read.ts';
import type { Observation } from '../match/observation.ts';
import { redactText } from '../redact/redact.ts';
import type { ShellCall } from '../transcripts/events.ts';
import { findTranscripts, listTranscripts } from '../transcripts/find.ts';
import { readShellCalls, type SkippedLine } from '../transcripts/transcript.ts';

export interface FiringRate {
  id: string;
  file: string;
  /** On how many calls it fired, and on how many of those it would have denied. */
  fired: number;
  denied: number;
  /** From 0 to 1. */
  rate: number;
  /** Redacted. `text` is what the trigger matched. */
  samples: { command: string; trigger: string; text: string }[];
}

export interface Replay {
  calls: number;
  /** Those that fire most come first. */
  lessons: FiringRate[];
}

export type Lesson = { item: Item; file: string };

export type RecordedEvent = ShellCall | { prompt: string };

/** A lesson that fires on this share of calls is shown in nearly every conversation. */
export const NOISY_RATE = 0.02;

const MAX_SAMPLES = 3;
const MAX_SKIPPED_SAMPLES = 20;

/** Iterating `calls` fills `skippedLines`, and throws `no-calls` if the files contain no shell call. */
export function openRecordedCalls(
  { cwd, user }: Workspace,
  { against = [], transcripts }: { against?: string[]; transcripts?: boolean },
): { calls: Iterable<ShellCall>; skippedLines: { count: number; samples: SkippedLine[] } } {
  const missing = against.find((path) => !existsSync(resolve(cwd, path)));
  if (missing !== undefined) throw new LessonsError('not-found', `There is no file or directory ${missing}`);
  const files = [
    ...against.flatMap((path) => listTranscripts(resolve(cwd, path))),
    ...(transcripts ? findTranscripts((host) => getHostConfigDirectory(host, user.root)) : []),
  ];
  const skippedLines = { count: 0, samples: [] as SkippedLine[] };
  const onSkip = (skipped: SkippedLine): void => {
    if (skippedLines.count++ < MAX_SKIPPED_SAMPLES) skippedLines.samples.push(skipped);
  };
  function* readCalls(): Iterable<ShellCall> {
    let callCount = 0;
    for (const file of files)
      for (const call of readShellCalls(file, onSkip)) {
        callCount++;
        yield call;
      }
    if (callCount > 0) return;
    const [first] = skippedLines.samples;
    const cause = first ? `. ${first.file}:${first.line} was skipped: ${first.reason}` : '';
    const message = `There are no shell calls in ${against.join(', ') || 'your transcripts'}${cause}`;
    const hint = 'Give JSON lines of {"command", "output", "failed"}, or a log of Claude Code, Codex or Gemini CLI.';
    throw new LessonsError('no-calls', message, { hint });
  }
  return { calls: readCalls(), skippedLines };
}

/**
 * Returns a function that compiles the index of `lessons` at its first call. A recorded call does not say which project
 * it was in, so `scope` does not count.
 */
export function createIndexLoader(lessons: Lesson[]): () => Uint8Array {
  let index: Uint8Array | undefined;
  return () => {
    index ??= compileIndex(lessons.map(({ item }, data) => ({ item: { ...item, scope: [] }, data })));
    return index;
  };
}

/** Replays of the same `lessons` can share `loadIndex`. */
export async function replayEvents(
  lessons: Lesson[],
  events: Iterable<RecordedEvent>,
  failures: Diagnostic[],
  loadIndex = createIndexLoader(lessons),
): Promise<Replay> {
  const rates = lessons.map(
    ({ item: { id }, file }): FiringRate => ({ id, file, fired: 0, denied: 0, rate: 0, samples: [] }),
  );
  const timedOut = new Set<number>();
  let callCount = 0;
  for (const event of events) {
    callCount++;
    const isPrompt = 'prompt' in event;
    const { command, output, failed } = isPrompt ? { command: event.prompt, output: '', failed: false } : event;
    const observations: Observation[] = [
      isPrompt ? { kind: 'prompt', text: command } : { kind: 'call', tool: 'shell', command },
    ];
    if (failed) observations.push({ kind: 'failure', text: output });
    const index = loadIndex();
    const source = {
      size: index.length,
      read: (offset: number, length: number) => index.subarray(offset, offset + length),
    };
    const { matches, problems } = await matchIndex<number>(source, observations, { runWithTimeout });
    for (const { data, action, trigger, text } of matches) {
      const rate = rates[data] as FiringRate;
      rate.fired++;
      if (action !== 'advise') rate.denied++;
      if (rate.samples.length >= MAX_SAMPLES) continue;
      const sample = await createSample(command, failed ? output : '', trigger, text);
      if (!rate.samples.some((other) => other.command === sample.command)) rate.samples.push(sample);
    }
    for (const { data, rule, reason } of problems) {
      if (!timedOut.has(data))
        failures.push({
          file: (rates[data] as FiringRate).file,
          line: 1,
          rule: 'slow-regex',
          severity: 'error',
          message: `In the replay, ${reason}`,
          text: rule,
          remedy: 'Make the pattern simpler.',
        });
      timedOut.add(data);
    }
  }
  for (const rate of rates) rate.rate = rate.fired / (callCount || 1);
  return { calls: callCount, lessons: rates.sort((a, b) => b.fired - a.fired || compareText(a.id, b.id)) };
}

/** `text` may be part of a secret, so it is included only if the redacted call still contains it. */
async function createSample(
  command: string,
  output: string,
  trigger: string,
  text: string,
): Promise<FiringRate['samples'][number]> {
  const [safeCommand = '', safeOutput = ''] = await Promise.all(
    [command, output].map(async (whole) => (await redactText(whole)).text),
  );
  const isSafe = `${safeCommand}\n${safeOutput}`.toLowerCase().includes(text.toLowerCase());
  return { command: safeCommand.replace(/\s+/g, ' ').slice(0, 160), trigger, text: isSafe ? text : '' };
}
