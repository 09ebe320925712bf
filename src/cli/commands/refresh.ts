import { refreshLibrary } from '../../api/refresh.ts';
import { defineCommand, EXIT } from '../command.ts';
import { formatCount } from '../output.ts';
import { printDiagnostics } from '../print-diagnostics.ts';

export default defineCommand({
  argumentRange: [0, 0],
  examples: [['lessons refresh', 'After editing a synced lesson by hand']],
  async run(_, out) {
    const refreshed = await refreshLibrary();
    out.result(refreshed, () => {
      printDiagnostics(refreshed.diagnostics, out);
      out.line(`The library has ${formatCount(refreshed.items, 'item')}.`);
    });
    return refreshed.diagnostics.length > 0 ? EXIT.attention : EXIT.done;
  },
});
