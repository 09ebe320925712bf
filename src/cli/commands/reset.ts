import { resetSyncedItem } from '../../api/reset.ts';
import { defineCommand } from '../command.ts';
import { declareFlag } from '../options.ts';

export default defineCommand({
  argumentRange: [1, 1],
  options: { project: declareFlag("Look only in the project's .agents") },
  examples: [['lessons reset team:git/stash', 'End a conflict']],
  async run({ words: [id = ''], project }, out) {
    const result = await resetSyncedItem(id, { project });
    out.result(result, () => {
      out.line(`${result.registry}:${result.id} is now as the registry has it.`);
      if (result.backup) out.line(`Yours is at ${result.backup}`);
    });
  },
});
