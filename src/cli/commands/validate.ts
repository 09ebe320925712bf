import { validatePaths } from '../../api/validate.ts';
import { isError } from '../../format/diagnostic.ts';
import { defineCommand, EXIT } from '../command.ts';
import { declareChoice, declareFlag, SUMMARY_OPTIONS } from '../options.ts';
import { formatCount } from '../output.ts';
import { printAnnotations, printDiagnostics, printSummary } from '../print-diagnostics.ts';

export default defineCommand({
  argumentRange: [0, Infinity],
  options: {
    strict: declareFlag('Fail on warnings too'),
    changed: declareFlag('Check only the items that differ from --base, or from HEAD'),
    ...SUMMARY_OPTIONS,
    format: declareChoice(['text', 'github'], 'Defaults to github in GitHub Actions'),
  },
  examples: [
    ['lessons validate', 'The registry in this directory'],
    ['lessons validate lessons/git/stash.md --strict', 'One file'],
    ['lessons validate --base origin/main', 'Also sum up the changes for a pull request'],
  ],
  async run(
    { words, strict, changed, base, summary: file, format = process.env.GITHUB_ACTIONS === 'true' ? 'github' : 'text' },
    out,
  ) {
    const validation = await validatePaths(words, { base, changed });
    const { items, diagnostics } = validation;
    const errors = diagnostics.filter(isError).length;
    printSummary(validation.summary, file, out);
    out.result(validation, () => {
      (format === 'github' ? printAnnotations : printDiagnostics)(diagnostics, out);
      out.line(
        `${formatCount(items, 'item')}: ${formatCount(errors, 'error')}, ${formatCount(diagnostics.length - errors, 'warning')}`,
      );
    });
    return (strict ? diagnostics.length : errors) > 0 ? EXIT.failed : EXIT.done;
  },
});
