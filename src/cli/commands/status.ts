import { getCaptureStatus } from '../../api/capture-status.ts';
import { listSilencedGuards } from '../../api/silenced-guards.ts';
import { getSyncStatus } from '../../api/sync.ts';
import { defineCommand } from '../command.ts';
import { declareFlag } from '../options.ts';
import { formatCount } from '../output.ts';
import { formatProgress, getSyncExitStatus, printSync } from '../print-sync.ts';

export default defineCommand({
  argumentRange: [0, 0],
  options: {
    project: declareFlag("Only the project's .agents"),
    offline: declareFlag('Do not ask whether the registries have moved'),
  },
  examples: [['lessons status --offline', 'Show your edits to synced items']],
  async run({ project, offline }, out) {
    const report = await getSyncStatus({
      project,
      offline,
      onProgress: (progress) => out.progress(formatProgress(progress)),
    });
    const capture = await getCaptureStatus();
    const silencedGuards = await listSilencedGuards();
    printSync(Object.assign(report, { capture, silencedGuards }), out);
    for (const { message, remedy } of silencedGuards) out.line(['yellow', message], ` ${remedy}`);
    const { mode, candidates, accepted, rejected } = capture;
    out.line(
      `Capture: ${mode}. ${formatCount(candidates, 'candidate')} to review, ${accepted} accepted, ${rejected} rejected.`,
    );
    return getSyncExitStatus(report, { failOnFetchError: false });
  },
});
