import { buildStaticFiles } from '../../api/build.ts';
import { LessonsError } from '../../format/errors.ts';
import { defineCommand, EXIT } from '../command.ts';
import { declareFlag, declareString, SITE_OPTIONS } from '../options.ts';
import { formatCount } from '../output.ts';
import { printDiagnostics } from '../print-diagnostics.ts';
import { warnAboutSkippedFiles } from '../print-stats.ts';

export default defineCommand({
  argumentRange: [0, 1],
  options: {
    out: { ...declareString('The directory to write; an earlier build in it is updated'), demandOption: true },
    site: declareFlag('Also write the catalogue, and the index that other installers read'),
    usage: declareFlag("Add a page with the team's usage to the catalogue"),
    ...SITE_OPTIONS,
  },
  examples: [
    ['lessons build --out public', 'Then serve public/ from any web server'],
    ['lessons build --out public --site', 'With a catalogue to browse'],
  ],
  async run({ words: [dir], out: outputDirectory, site, usage, title, source, 'edit-url': editUrl }, out) {
    if (!site && (title ?? source ?? editUrl) !== undefined)
      throw new LessonsError('usage', '--title, --source and --edit-url need --site');
    const built = await buildStaticFiles({ dir, out: outputDirectory, site, usage, title, source, editUrl });
    warnAboutSkippedFiles(built.skippedUsageFiles, out);
    out.result(built, () => {
      printDiagnostics(built.diagnostics, out);
      const commit = built.commit ? ` of commit ${built.commit.slice(0, 7)}` : '';
      const catalogue = site ? ', with a catalogue,' : '';
      if (!built.out) out.line(`${formatCount(built.diagnostics.length, 'error')}, so nothing was written.`);
      else out.line(`Built ${formatCount(built.items, 'item')}${commit}${catalogue} into ${built.out}`);
    });
    return built.out ? EXIT.done : EXIT.failed;
  },
});
