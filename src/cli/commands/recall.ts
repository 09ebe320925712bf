import { recallLessons } from '../../api/recall.ts';
import { defineCommand } from '../command.ts';
import { declareNumber } from '../options.ts';

export default defineCommand({
  argumentRange: [1, Infinity],
  acceptsFreeText: true,
  options: {
    limit: declareNumber('Maximum number of lessons'),
    budget: declareNumber('Maximum size in bytes'),
  },
  examples: [['lessons recall externally-managed-environment', 'Prints nothing when nothing is relevant']],
  async run({ words, limit, budget }, out) {
    const recalled = await recallLessons(words.join(' '), { limit, budget });
    out.result(recalled, () => recalled.text && out.text(recalled.text));
  },
});
