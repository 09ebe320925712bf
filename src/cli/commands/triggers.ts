import { type Noise, reviewTriggers, setTriggers, type TriggerReview } from '../../api/triggers.ts';
import { LessonsError } from '../../format/errors.ts';
import { formatPercent } from '../../publish/summary.ts';
import { defineCommand, EXIT } from '../command.ts';
import { declareFlag } from '../options.ts';
import { formatCount, type Output } from '../output.ts';
import { printAdvice } from '../print-saved.ts';
import { readStdinObject } from '../read-stdin.ts';

export default defineCommand({
  argumentRange: [0, 1],
  options: {
    stdin: declareFlag("With ID: read the lesson's new `match` and `examples` as one JSON object"),
    'dry-run': declareFlag('Check the draft, and save nothing'),
  },
  examples: [
    ['lessons triggers', 'List the lessons that have no trigger, or a noisy one'],
    ['lessons triggers stash --stdin < draft.json', 'Save the draft, if it passes its examples and is not noisy'],
  ],
  async run({ words: [id], stdin, 'dry-run': dryRun }, out) {
    if (Boolean(stdin) !== (id !== undefined)) throw new LessonsError('usage', 'ID and --stdin require each other');
    if (id === undefined) {
      const review = await reviewTriggers();
      out.result(review, () => printReview(review, out));
      return EXIT.done;
    }
    const verdict = await setTriggers(id, await readStdinObject(), { dryRun });
    const { accepted, problems, noise, path, replayed, advice } = verdict;
    out.result(verdict, () => {
      for (const problem of problems) out.line(['red', 'rejected '], problem);
      if (noise) printNoise(['red', 'rejected '], noise, out);
      if (!accepted) return out.line('Nothing was saved.');
      out.line(dryRun ? 'The draft passes. Nothing was saved.' : `Changed ${path}`);
      out.line(formatReplayed(replayed));
      printAdvice(advice, out);
    });
    return accepted ? EXIT.done : EXIT.failed;
  },
});

function printReview({ lessons, replayed }: TriggerReview, out: Output): void {
  for (const { source, id, title, noise } of lessons) {
    if (noise) printNoise(['cyan', `${source}:${id}  `], noise, out);
    else out.line(['cyan', `${source}:${id}  `], `No trigger: ${title}`);
  }
  if (lessons.length === 0) out.line('Every lesson has a trigger, and none is noisy.');
  out.line(formatReplayed(replayed));
}

function printNoise(label: Parameters<Output['line']>[0], { events, fired, rate, samples }: Noise, out: Output): void {
  out.line(label, `Noisy: fires on ${fired} of your ${events} (${formatPercent(rate)}), such as:`);
  for (const { command } of samples) out.line(['dim', `    ${command}`]);
}

function formatReplayed({ calls, prompts }: TriggerReview['replayed']): string {
  if (calls + prompts === 0)
    return 'No transcript of Claude Code, Codex or Gemini CLI was found, so noise was not measured.';
  return `Replayed ${formatCount(calls, 'call')} and ${formatCount(prompts, 'prompt')} from your transcripts.`;
}
