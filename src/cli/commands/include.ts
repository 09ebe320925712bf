import { includeRegistry } from '../../api/include.ts';
import { defineCommand } from '../command.ts';
import { declareList, declareString } from '../options.ts';
import { formatCount } from '../output.ts';
import { printDiagnostics } from '../print-diagnostics.ts';

export default defineCommand({
  argumentRange: [1, 1],
  options: {
    name: declareString("The include's name; defaults to the repository's"),
    path: declareString('The subdirectory of the repository that contains the registry'),
    only: declareList(
      "Include only these: an id, name, path, glob or tag:NAME. Repeatable and remembered; '' clears it",
    ),
    except: declareList('Leave these out, written as for --only'),
  },
  examples: [
    ['lessons include acme/kit --only pdf', 'Publish one skill of another registry, at its current commit'],
    ['lessons include kit', 'Move the pin of that include to the newest commit'],
  ],
  async run({ words: [source = ''], name, path, only, except }, out) {
    const result = await includeRegistry(source, { name, path, only, except });
    out.result(result, () => {
      const { outcome, commit, previousCommit, items, file } = result;
      printDiagnostics(result.diagnostics, out);
      const previous = previousCommit && previousCommit !== commit ? ` (was ${previousCommit.slice(0, 7)})` : '';
      const verb = outcome === 'unchanged' ? 'is already' : 'is now';
      out.line(
        ['bold', result.name],
        ` ${verb} pinned to ${commit.slice(0, 7)}${previous}: ${formatCount(items.length, 'item')}`,
      );
      if (outcome !== 'unchanged')
        out.line('Next: review it with ', ['bold', 'lessons validate --base HEAD'], `, and commit ${file}.`);
    });
  },
});
