import { addLesson } from '../../api/add.ts';
import { getCaptureStatus } from '../../api/capture-status.ts';
import { type LessonInput, readLessonInput } from '../../capture/lesson-input.ts';
import { LessonsError } from '../../format/errors.ts';
import { defineCommand, EXIT } from '../command.ts';
import { LESSON_OPTIONS, parseLessonOptions } from '../lesson-options.ts';
import { declareFlag, declareString } from '../options.ts';
import type { Output } from '../output.ts';
import { formatProposal, printRedactions } from '../print-proposal.ts';
import { printSaved } from '../print-saved.ts';
import { readStdinObject } from '../read-stdin.ts';

export default defineCommand({
  argumentRange: [0, 0],
  // So that `--unless -u` has a value.
  acceptsFreeText: true,
  options: {
    name: declareString('Its id. Defaults to the summary'),
    ...LESSON_OPTIONS,
    stdin: declareFlag(
      'Read a JSON object: summary, problem, solution, error, trigger, tags, priority; or name, body, kind, tags',
    ),
    'by-agent': declareFlag('An agent wrote it, so it only advises. Assumed inside a known host'),
    project: declareFlag("Save it in the project's .agents"),
    share: declareFlag('Also propose it to a registry; while offline, the next sync does'),
    registry: declareString('Where --share sends it, if more than one is subscribed'),
  },
  examples: [
    ['lessons add', 'Answer a few questions'],
    ["lessons add --trigger 'git stash' --unless -u --body 'Add -u to stash new files too'", 'All at once'],
  ],
  async run(args, out) {
    const { project, share, registry } = args;
    const given = parseLessonOptions(args);
    const isOff = (await getCaptureStatus()).mode === 'off';
    const lesson = isOff || (given.body && !args.stdin) ? given : await readRemainingFields(given, args.stdin, out);
    const added = await addLesson(lesson, { project, share, registry, byAgent: args['by-agent'] || undefined });
    out.result(added, () => {
      if (added.retain === 'off')
        out.line('Capture is off, so nothing was saved. `lessons config set capture explicit` lets you add lessons.');
      else printSaved(added, out);
      if (added.retain === 'retained') {
        printRedactions(added.id, added.proposal.redactions, out);
        out.line(formatProposal(added.proposal));
      }
      if (added.retain === 'queued') out.line(formatProposal({ ...added, outcome: 'queued', url: null }));
    });
    if (added.retain === 'retained' && added.proposal.error) out.failure('warning', added.proposal.error);
    if (added.retain !== 'local-only' || !added.error) return;
    out.failure('error', added.error, 'The lesson is saved, but not shared. ');
    return EXIT.failed;
  },
});

async function readRemainingFields(
  given: LessonInput,
  fromStdin: boolean | undefined,
  out: Output,
): Promise<LessonInput> {
  if (fromStdin) return readLessonInput({ ...(await readStdinObject()), ...given });
  if (out.canPrompt) return (await import('../interview.ts')).promptForLesson(given);
  throw new LessonsError('usage', 'Without a terminal, give the lesson with --body or --stdin', {
    hint: 'See `lessons add --help`.',
  });
}
