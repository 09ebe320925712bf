import { listItems } from '../../api/list.ts';
import { defineCommand } from '../command.ts';
import { declareFlag, FILTER_OPTIONS } from '../options.ts';
import { listAnnotations } from '../print-listing.ts';

export default defineCommand({
  argumentRange: [0, 0],
  options: { ...FILTER_OPTIONS, all: declareFlag('Include items that are not installed') },
  examples: [['lessons list --tag tool:git', 'Everything about git']],
  async run({ type, tag, kind, status, registry, all }, out) {
    const items = await listItems({
      ...{ type, tags: tag, kind, status, registry, all },
      onProblem: ({ file, line, message }) => out.note(['yellow', 'skipped: '], `${file}:${line}: ${message}`),
    });
    out.result(items, () => {
      if (items.length === 0) out.note('Nothing to list. `lessons sync` installs lessons.');
      out.table(
        items.map((item) => {
          const annotations = listAnnotations(item);
          return [['cyan', `${item.source}:${item.id}`], (annotations && `(${annotations}) `) + item.title];
        }),
      );
    });
  },
});
