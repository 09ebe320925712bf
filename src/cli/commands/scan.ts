import { scanTranscripts } from '../../api/scan.ts';
import { formatBytes } from '../../format/limits.ts';
import { defineCommand, EXIT } from '../command.ts';
import { declareFlag } from '../options.ts';
import { formatCount } from '../output.ts';

export default defineCommand({
  argumentRange: [0, Infinity],
  options: {
    unattended: declareFlag('As at the start of a conversation: leave out what has capture set to explicit'),
  },
  examples: [
    ['lessons scan', 'What is new in the logs of Claude Code, Codex and Gemini CLI'],
    ['lessons scan run.jsonl', 'One transcript, or a directory of them'],
  ],
  async run({ words: paths, unattended }, out) {
    const report = await scanTranscripts({ paths, unattended });
    const { mode, transcripts, bytes, found, candidates, accepted, unreadable } = report;
    out.result(report, () => {
      if (mode === 'off')
        return out.line('Capture is off, so nothing was scanned. See `lessons config explain capture`.');
      out.line(
        transcripts === 0
          ? 'No transcript has anything new.'
          : `Read ${formatBytes(bytes)} of ${formatCount(transcripts, 'transcript')}: ${formatCount(found, 'new candidate')}.`,
      );
      for (const id of accepted) out.line(['green', 'Accepted '], ['cyan', id]);
      if (candidates > 0) out.line(`${formatCount(candidates, 'candidate')} to look at with \`lessons review\`.`);
    });
    for (const { file, message } of unreadable) out.note(['yellow', 'skipped: '], `${file}: ${message}`);
    return unreadable.length > 0 ? EXIT.attention : EXIT.done;
  },
});
