import { syncRegistries } from '../../api/sync.ts';
import { LessonsError } from '../../format/errors.ts';
import type { SkillChooser } from '../../sync/choose-skills.ts';
import type { HomeSyncOptions } from '../../sync/resolve-sync-state.ts';
import { defineCommand, EXIT } from '../command.ts';
import { declareChoice, declareFlag, declareList, declareString } from '../options.ts';
import { Output } from '../output.ts';
import { hasSyncedBefore, printNextSteps } from '../print-next-steps.ts';
import { formatProposal } from '../print-proposal.ts';
import { formatProgress, getSyncExitStatus, printSync } from '../print-sync.ts';

export default defineCommand({
  argumentRange: [0, 1],
  options: {
    name: declareString("The registry's name here"),
    path: declareString('The subdirectory of the source that holds the registry'),
    only: declareList(
      "Install only these: an id, name, path, glob or tag:NAME. Repeatable and remembered; '' clears it",
    ),
    except: declareList('Leave these out, written as for --only'),
    include: declareList('Also install these, whatever --only and --except say'),
    skill: declareList('Add this skill to the selection; a new subscription installs only these'),
    updates: declareChoice(
      ['review', 'auto'],
      'What waits for you: every skill, guard and `always` lesson, or only code. Remembered',
    ),
    project: declareFlag("Use the project's .agents, whose lock the team shares"),
    vendor: declareFlag('With --project: commit the synced items instead of ignoring them. Remembered'),
    'no-vendor': declareFlag('With --project: ignore the synced items again'),
    update: declareFlag("Move the project's lock to the newest commits"),
    frozen: declareFlag("Leave exactly the lock's bytes on disk, or fail"),
    offline: declareFlag('Use only what is already on this machine'),
    'dry-run': declareFlag('Show the plan and change nothing'),
    unattended: declareFlag('Never subscribe or prompt, and hold what needs your review'),
  },
  examples: [
    ['lessons sync', 'Update; the first run installs the starter registry'],
    ['lessons sync acme/team#v2', 'Subscribe to a tag on GitHub'],
    ["lessons sync URL --project --only 'git/*'", 'Share some lessons with a project'],
  ],
  async run(args, out) {
    const { words, name, path, only, except, include, project, update, frozen, offline, unattended } = args;
    const dryRun = args['dry-run'];
    if (args.vendor && args['no-vendor'])
      throw new LessonsError('usage', '--vendor and --no-vendor contradict each other');
    const vendor = args['no-vendor'] ? false : args.vendor;
    const chooseSkills: SkillChooser = async (registry, skills) => {
      out.flush();
      return (await import('../pick-skills.ts')).pickSkills(registry, skills);
    };
    const shownSummaries = new Set<string>();
    const printSummary = (summary: string | undefined): void => {
      if (!summary || shownSummaries.has(summary)) return;
      shownSummaries.add(summary);
      out.text(summary);
      out.line();
    };
    const questions: Pick<HomeSyncOptions, 'chooseUpdates' | 'confirmCode'> = {
      async chooseUpdates(registry) {
        out.flush();
        return (await import('../ask-updates.ts')).askUpdatePolicy(registry);
      },
      async confirmCode(confirmation) {
        printSummary(confirmation.summary);
        out.flush();
        return (await import('../ask-updates.ts')).askToInstallCode(confirmation);
      },
    };
    const isFirstSync = !hasSyncedBefore();
    const report = await syncRegistries({
      ...{ source: words[0], name, path, only, except, include, skill: args.skill, updates: args.updates },
      ...{ project, vendor, update, frozen, offline, dryRun, unattended },
      ...(out.canPrompt && !dryRun && !unattended && questions),
      chooseSkills: out.canPrompt && !dryRun && !frozen ? chooseSkills : undefined,
      onProgress: (progress) => out.progress(formatProgress(progress)),
    });
    for (const { summary } of report.homes) printSummary(summary);
    // The markdown for the lock's pull request is alone on stdout.
    const reportOutput = project && update && !out.isJson ? new Output(false, process.stderr) : out;
    out.flush();
    printSync(report, reportOutput);
    reportOutput.flush();
    if (vendor === false && !dryRun)
      out.note(
        'git still tracks the synced items. `git ls-files -ci --exclude-standard` lists them for `git rm --cached`.',
      );
    if (isFirstSync && !dryRun && !unattended && !frozen && !update) printNextSteps(report, out);
    const { proposals = [] } = report;
    for (const proposal of out.isJson ? [] : proposals) {
      out.line(formatProposal(proposal));
      if (proposal.error) out.failure('warning', proposal.error);
    }
    return getSyncExitStatus(report) || (proposals.some(({ error }) => error) ? EXIT.attention : EXIT.done);
  },
});
