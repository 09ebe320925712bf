import type { Action } from '../../format/item.ts';
import { type LessonInput, SUMMARY_LENGTH } from '../lesson-input.ts';
import { buildTriggers } from '../triggers/build-triggers.ts';
import { findMainCommands } from '../triggers/commands.ts';
import { isPossiblePhrase } from '../triggers/trigger-kind.ts';
import { getFirstSentence } from '../words.ts';

const DATA_LOSS = 'severity:data-loss';
const LOSS_WORDS =
  /\bdata[ -]loss|\b(?:los[et]s?|losing|wipe[ds]?|destroy(?:s|ed)?|delete[ds]|erase[ds]|overw(?:r[io]tes?|ritten)|discard(?:s|ed)|drop(?:s|ped)|unrecoverabl[ey]|irreversibl[ey])\b/i;

/** "Use X, not Y": advice would arrive after Y has run. */
const REPLACEMENT_WORDS =
  /\b(?:use|run|prefer)\b[^\n]{1,80}?(?:[,;(—–-] ?(?:not|never)|\b(?:and not|instead of|rather than))\s|\b(?:never|do not|don['’]t) (?:use|run)\b[^\n]{1,80}?\b(?:use|run)\b/i;

export function suggestSummary({ problem, solution, body }: LessonInput): string {
  return getFirstSentence(problem || solution || body || '', SUMMARY_LENGTH);
}

export function suggestTags(input: LessonInput): string[] {
  const { calls = [], keywords = [] } = buildTriggers(input).match ?? {};
  const commands = calls
    .flatMap(({ command = [] }) => command)
    .filter((command) => !keywords.includes(command))
    .flatMap(findMainCommands);
  const losesData = LOSS_WORDS.test(`${input.summary} ${input.problem}`);
  return [...new Set(commands.map(({ program }) => `tool:${program}`)), ...(losesData ? [DATA_LOSS] : [])];
}

export const suggestPriority = (tags: string[] = []): number => (tags.includes(DATA_LOSS) ? 7 : 5);

/** Suggests `pause` only for command triggers: a path or tool trigger would pause too many calls. */
export function suggestAction(input: LessonInput): Action {
  const isReplacement = REPLACEMENT_WORDS.test(
    `${input.summary ?? ''}\n${suggestSummary({ ...input, problem: undefined })}`,
  );
  return (isReplacement || input.tags?.includes(DATA_LOSS)) &&
    !input.trigger?.some((trigger) => isPossiblePhrase(trigger, input.tool)) &&
    buildTriggers(input).match?.calls?.every(({ path }) => !path)
    ? 'pause'
    : 'advise';
}
