import { archiveItem } from '../../api/archive.ts';
import { defineCommand } from '../command.ts';
import { declareString } from '../options.ts';
import { printAdvice } from '../print-saved.ts';

export default defineCommand({
  argumentRange: [1, 1],
  options: { reason: declareString('Why, for whoever finds it later') },
  examples: [
    ["lessons archive starter:git/force-push --reason 'our branches are protected'", 'Later syncs leave it out'],
  ],
  async run({ words: [id = ''], reason }, out) {
    const archived = await archiveItem(id, { reason });
    out.result(archived, () => {
      const name = `${archived.source}:${archived.id}`;
      out.line(`Archived ${name}. \`lessons restore ${name}\` brings it back.`);
      printAdvice(archived.advice, out);
    });
  },
});
