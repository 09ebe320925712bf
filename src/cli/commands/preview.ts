import { once } from 'node:events';
import { type PreviewBuild, startPreview } from '../../api/preview.ts';
import type { Diagnostic } from '../../format/diagnostic.ts';
import { defineCommand } from '../command.ts';
import { declareNumber, SITE_OPTIONS } from '../options.ts';
import { formatCount, type Output } from '../output.ts';
import { printDiagnostics } from '../print-diagnostics.ts';

export default defineCommand({
  argumentRange: [0, 1],
  options: {
    port: declareNumber('Defaults to 4747, or to any free port if that is taken'),
    ...SITE_OPTIONS,
  },
  examples: [['lessons preview', 'Then open the address that it prints']],
  async run({ words: [dir], port, title, source, 'edit-url': editUrl }, out) {
    const onBuild = createBuildPrinter(out);
    const { url, close } = await startPreview({ dir, port, title, source, editUrl, onBuild });
    const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    out.result({ url }, () => out.line('The catalogue is at ', ['cyan', url], ' (Ctrl+C stops it)'));
    out.flush();
    await stopped;
    await close();
  },
});

/** A successful build prints only the diagnostics that the previous successful build did not have. */
function createBuildPrinter(out: Output): (build: PreviewBuild) => void {
  const getKey = ({ file, message, text }: Diagnostic): string => JSON.stringify([file, message, text]);
  let previousKeys = new Set<string>();
  return ({ items, diagnostics, failure }) => {
    if (items === null) {
      printDiagnostics(diagnostics, out);
      out.note(['red', failure?.message ?? formatCount(diagnostics.length, 'error')], '. Waiting for a change.');
      if (failure?.hint) out.note(failure.hint);
    } else {
      const newDiagnostics = diagnostics.filter((diagnostic) => !previousKeys.has(getKey(diagnostic)));
      previousKeys = new Set(diagnostics.map(getKey));
      printDiagnostics(newDiagnostics, out);
      const counts = `, with ${formatCount(diagnostics.length, 'problem')} (${newDiagnostics.length} new)`;
      out.note(`Built ${formatCount(items, 'item')}${diagnostics.length > 0 ? counts : ''}.`);
    }
  };
}
