import { runDoctor } from '../../hosts/doctor/doctor.ts';
import { defineCommand, EXIT } from '../command.ts';

const COLORS = { ok: 'green', warning: 'yellow', problem: 'red' } as const;

export default defineCommand({
  argumentRange: [0, 0],
  examples: [['lessons doctor', 'Run it in a project, since some hosts trust each directory apart']],
  async run(_, out) {
    const checks = await runDoctor();
    out.result(checks, () => {
      for (const { subject, status, message, remedy } of checks) {
        out.line([COLORS[status], status.padEnd(9)], ['bold', subject.padEnd(10)], message);
        if (remedy) out.line(' '.repeat(19), remedy);
      }
    });
    return checks.some(({ status }) => status === 'problem') ? EXIT.attention : EXIT.done;
  },
});
