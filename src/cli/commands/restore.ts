import { restoreItem } from '../../api/archive.ts';
import { defineCommand } from '../command.ts';
import { printAdvice } from '../print-saved.ts';

export default defineCommand({
  argumentRange: [1, 1],
  examples: [['lessons restore force-push', '`lessons list --status archived` shows what there is']],
  async run({ words: [id = ''] }, out) {
    const restored = await restoreItem(id);
    out.result(restored, () => {
      const { source, id: restoredId, status, advice } = restored;
      out.line(`${source}:${restoredId} is ${advice.length > 0 ? 'no longer archived' : `${status} again`}.`);
      printAdvice(advice, out);
    });
  },
});
