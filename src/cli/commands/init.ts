import { initRegistry } from '../../api/init.ts';
import { FORGES } from '../../publish/init/scaffold.ts';
import { defineCommand } from '../command.ts';
import { declareChoice, declareFlag, declareString } from '../options.ts';

export default defineCommand({
  argumentRange: [0, 1],
  options: {
    tool: declareString(
      'Where CI installs lessons from: a git URL or a tarball. Defaults to where this copy came from',
    ),
    forge: declareChoice(FORGES, 'Write CI for this forge only'),
    site: declareFlag('Also deploy the catalogue to Pages, where it may be public'),
  },
  examples: [
    ['lessons init team-lessons', 'A new registry, with CI for GitHub, Gitea and GitLab'],
    ['lessons init --forge github --site', 'This directory, with a catalogue on GitHub Pages'],
  ],
  async run({ words: [dir], tool, forge, site }, out) {
    const result = await initRegistry({ dir, tool, forge, site });
    out.result(result, () => {
      out.line(['bold', result.dir]);
      for (const path of result.created) out.line(['green', '  created '], path);
      for (const path of result.kept) out.line(['dim', '  kept    '], path);
      out.line();
      out.line(`CI installs lessons from ${result.tool}.`);
      out.line('Next: commit and push it. Each teammate then runs ', ['bold', 'lessons sync URL --updates auto'], '.');
    });
    for (const warning of result.warnings) out.note(['yellow', 'warning: '], warning);
  },
});
