import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { acceptCandidate, type CandidateListing, listCandidates, rejectCandidate } from '../../api/review.ts';
import { LessonsError } from '../../format/errors.ts';
import { isInside, resolveRealPath } from '../../home/paths.ts';
import { defineCommand, EXIT } from '../command.ts';
import { LESSON_OPTIONS, parseLessonOptions } from '../lesson-options.ts';
import { declareFlag, declareList } from '../options.ts';
import { formatCount, type Output } from '../output.ts';
import { printSaved } from '../print-saved.ts';

export default defineCommand({
  argumentRange: [0, 0],
  // So that `--unless -u` has a value.
  acceptsFreeText: true,
  options: {
    list: declareFlag('Print the candidates, and ask nothing'),
    accept: declareList(
      'Accept this candidate, or those imported from this path, with any of the changes below (repeatable)',
    ),
    reject: declareList('Reject this candidate, or those imported from this path, for good (repeatable)'),
    global: declareFlag('With --accept: for all projects, and not only where it came up'),
    ...LESSON_OPTIONS,
  },
  examples: [
    ['lessons review', 'One candidate at a time'],
    ['lessons review --accept 3f9a1 --global', 'The start of an id is enough'],
    ['lessons review --reject docs/AGENTS.md', 'Every pending rule of that file'],
  ],
  async run({ list, accept = [], reject = [], global, ...fields }, out) {
    const changes = parseLessonOptions(fields);
    if (accept.length === 0 && (global || Object.keys(changes).length > 0))
      throw new LessonsError('usage', 'Changes and --global need --accept ID');
    if (accept.length + reject.length === 0) {
      const candidates = await listCandidates({
        onProblem: ({ file, message }) =>
          out.note(['yellow', 'skipped: '], `${file}: ${message}. Correct or delete it.`),
      });
      if (candidates.length > 0 && !list && out.canPrompt)
        await (await import('../review-session.ts')).runReviewSession(candidates);
      else out.result(candidates, () => printCandidates(candidates, out));
      return EXIT.done;
    }
    const decisions: object[] = [];
    for (const id of await resolveCandidateIds(accept)) {
      const saved = await acceptCandidate(id, { global, changes });
      decisions.push({ ...saved, verdict: 'accepted' });
      printSaved(saved, out);
    }
    for (const id of await resolveCandidateIds(reject)) {
      decisions.push({ ...(await rejectCandidate(id)), verdict: 'rejected' });
      out.line(`Rejected ${id}. It will not come back.`);
    }
    out.result(decisions);
  },
});

/** Replaces each file or directory in `values` with the ids of the pending candidates that were imported from it. */
async function resolveCandidateIds(values: string[]): Promise<string[]> {
  const isPath = (value: string): boolean => !/^[\da-f]*$/.test(value) && existsSync(value);
  const candidates = values.some(isPath) ? await listCandidates() : [];
  const ids = values.flatMap((value) => {
    if (!isPath(value)) return value;
    const path = resolveRealPath(resolve(value));
    const imported = candidates.filter(({ source }) => source && isInside(resolveRealPath(source.file), path));
    if (imported.length === 0) throw new LessonsError('unknown-id', `No pending candidate was imported from ${value}`);
    return imported.map(({ id }) => id);
  });
  return [...new Set(ids)];
}

function printCandidates(candidates: CandidateListing[], out: Output): void {
  for (const { id, tier, problem, solution, trigger = [], conversations, projects, source } of candidates) {
    const origin = source
      ? `${source.file}:${source.line}`
      : `tier ${tier}, ${formatCount(conversations, 'conversation')}`;
    out.line(['cyan', id], ['dim', `  ${[origin, ...projects].join(', ')}`]);
    out.text(
      `${source ? '  Rule:    ' : `  Problem: ${problem}\n  Fix:     `}${solution}\n  Trigger: ${trigger.join(', ') || 'none'}`,
    );
    out.line();
  }
  out.line(
    candidates.length > 0
      ? 'Decide with `lessons review --accept ID` or `--reject ID`.'
      : 'Nothing to review. `lessons scan` looks for candidates.',
  );
}
