import { intro, isCancel, log, outro, select } from '@clack/prompts';
import picocolors from 'picocolors';
import { acceptCandidate, type CandidateListing, rejectCandidate } from '../api/review.ts';
import type { Saved } from '../capture/add/save.ts';
import { buildTriggers } from '../capture/triggers/build-triggers.ts';
import { truncateText } from '../capture/words.ts';
import { hasCode, toFailure } from '../format/errors.ts';
import { promptForLesson, requireAnswer } from './interview.ts';
import { escapeControlCharacters, formatCount } from './output.ts';
import { describeTriggers } from './print-saved.ts';

type Outcome = 'accepted' | 'rejected' | 'skipped';

const LABEL_WIDTH = 10;

/** Prompts for a decision on each of `candidates`. */
export async function runReviewSession(candidates: CandidateListing[]): Promise<void> {
  intro(`${formatCount(candidates.length, 'candidate')} to review`);
  const counts = { accepted: 0, rejected: 0, skipped: 0 };
  const decided = new Set<CandidateListing>();
  for (const [index, candidate] of candidates.entries()) {
    if (decided.has(candidate)) continue;
    printCandidate(candidate, `${index + 1}/${candidates.length}`);
    const fileRules = candidates.slice(index).filter(({ source }) => source && source.file === candidate.source?.file);
    const outcomes = await promptDecision(candidate, fileRules);
    if (!outcomes) break;
    for (const outcome of outcomes) counts[outcome]++;
    if (outcomes.length > 1) for (const rule of fileRules) decided.add(rule);
  }
  outro(
    `${counts.accepted} accepted, ${counts.rejected} rejected, ${candidates.length - counts.accepted - counts.rejected} left`,
  );
}

const splitEscapedLines = (text: string): string[] => text.split('\n').map(escapeControlCharacters);

const getLineWidth = (): number => Math.max(40, process.stdout.columns - 4);

function formatField(label: string, text = ''): string[] {
  const row = new RegExp(`\\S.{0,${getLineWidth() - LABEL_WIDTH - 1}}(?=\\s|$)|\\S+`, 'g');
  const rows = splitEscapedLines(text).flatMap((line) => line.match(row) ?? []);
  return rows.map((line, index) => picocolors.bold((index === 0 ? label : '').padEnd(LABEL_WIDTH)) + line);
}

function printCandidate(candidate: CandidateListing, position: string): void {
  const { tier, problem, solution, conversations, projects, context, source, target } = candidate;
  const origin = source
    ? `${source.file}:${source.line}`
    : `${tier === 1 ? 'Written by the agent' : 'A failure and its correction'}, in ${formatCount(conversations, 'conversation')}`;
  log.step(escapeControlCharacters(`${position}  ${origin}${projects.length > 0 ? ` of ${projects.join(', ')}` : ''}`));
  if (context)
    log.message(splitEscapedLines(context).map((line) => picocolors.dim(truncateText(line, getLineWidth()))));
  log.message([
    ...formatField('Problem', problem),
    ...formatField(source ? 'Rule' : 'Fix', solution),
    ...formatField('Fires on', describeCandidateTriggers(candidate)),
    ...formatField('Saved in', target?.checkout ?? target?.project),
  ]);
}

function describeCandidateTriggers(candidate: CandidateListing): string {
  try {
    return describeTriggers(buildTriggers(candidate).match ?? {}) || 'nothing: it would be found by search only';
  } catch (error) {
    return `nothing: ${toFailure(error).message}`;
  }
}

/** Returns one outcome for each of `rules`, or undefined if the user goes back. */
async function promptFileDecision(rules: CandidateListing[]): Promise<Outcome[] | undefined> {
  const triggered = rules.filter(({ trigger }) => trigger?.length);
  const choice = await select({
    message: `${formatCount(rules.length, 'rule')}, ${triggered.length} with a trigger`,
    options: [
      { value: 'skip', label: 'Skip all', hint: 'ask again next time' },
      { value: 'triggered', label: 'Accept those with a trigger, and skip the others' },
      { value: 'accept', label: 'Accept all' },
      { value: 'reject', label: 'Reject all', hint: 'never offer them again' },
    ],
  });
  if (isCancel(choice)) return undefined;
  const decideRule = async (rule: CandidateListing): Promise<Outcome> => {
    if (choice === 'skip' || (choice === 'triggered' && !triggered.includes(rule))) return 'skipped';
    if (choice === 'reject') return rejectCandidate(rule.id).then(() => 'rejected');
    logSaved(await acceptCandidate(rule.id));
    return 'accepted';
  };
  const outcomes: Outcome[] = [];
  for (const rule of rules) outcomes.push((await decideRule(rule).catch(logRecoverableError)) ?? 'skipped');
  return outcomes;
}

function logSaved({ id, advice }: Saved): void {
  log.success([`Saved ${id}`, ...advice].map(escapeControlCharacters).join('\n'));
}

function logRecoverableError(error: unknown): undefined {
  if (!hasCode(error, 'bad-lesson', 'cancelled')) throw error;
  log.warn(escapeControlCharacters(toFailure(error).message));
}

/** `fileRules` are the undecided rules of the candidate's file. Returns undefined if the user quits. */
async function promptDecision(
  candidate: CandidateListing,
  fileRules: CandidateListing[],
): Promise<Outcome[] | undefined> {
  const { id, tier: _, conversations: __, projects, context: ___, source: ____, target, ...lesson } = candidate;
  const scopeOptions = [
    ...(projects.length > 0
      ? [{ value: 'here', label: escapeControlCharacters(`Accept for ${projects.join(', ')}`) }]
      : []),
    { value: 'everywhere', label: target?.project ? 'Accept' : 'Accept for all projects' },
  ];
  const otherOptions = [
    { value: 'edit', label: 'Edit, then accept' },
    { value: 'skip', label: 'Skip', hint: 'ask again next time' },
    { value: 'reject', label: 'Reject', hint: 'never offer it again' },
    ...(fileRules.length > 1
      ? [{ value: 'file', label: `Decide on the ${fileRules.length} remaining rules of this file` }]
      : []),
    { value: 'quit', label: 'Quit' },
  ];
  for (;;) {
    const choice = await select({ message: 'Keep it?', options: [...scopeOptions, ...otherOptions] });
    if (isCancel(choice) || choice === 'quit') return undefined;
    if (choice === 'skip') return ['skipped'];
    if (choice === 'file') {
      const outcomes = await promptFileDecision(fileRules);
      if (outcomes) return outcomes;
      continue;
    }
    try {
      if (choice === 'reject') return await rejectCandidate(id).then(() => ['rejected']);
      const changes = choice === 'edit' ? await promptForLesson(lesson) : undefined;
      const scope =
        changes && scopeOptions.length > 1
          ? requireAnswer(await select({ message: 'Where?', options: scopeOptions }))
          : choice;
      logSaved(await acceptCandidate(id, { changes, global: scope === 'everywhere' }));
      return ['accepted'];
    } catch (error) {
      logRecoverableError(error);
    }
  }
}
