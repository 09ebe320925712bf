import { type ProposalPreview, type ProposeResult, proposeItems } from '../../api/propose.ts';
import { assertNoDoubtfulValues } from '../../propose/assert-shareable.ts';
import { defineCommand, EXIT } from '../command.ts';
import { declareFlag, declareString } from '../options.ts';
import type { Output } from '../output.ts';
import { printDiagnostics } from '../print-diagnostics.ts';
import { formatProposal, printRedactions } from '../print-proposal.ts';

export default defineCommand({
  argumentRange: [1, Infinity],
  options: {
    registry: declareString('Where to send it, if more than one is subscribed'),
    'dry-run': declareFlag('Show what would be sent, and send nothing'),
    yes: declareFlag('Do not ask before sending'),
  },
  examples: [
    ['lessons propose quote-globs', 'A lesson of your own; run it again to update the pull request'],
    ['lessons propose quote-globs pin-node', 'Several items as one pull request'],
    ['lessons propose team:git/stash --dry-run', 'See what your edit of a synced lesson would send'],
  ],
  async run({ words: ids, registry, 'dry-run': dryRun, yes }, out) {
    let wasShown = false;
    const confirm = async (previews: ProposalPreview[]): Promise<boolean> => {
      printPreviews(previews, out);
      out.flush();
      wasShown = true;
      if (yes || !out.canPrompt) {
        for (const { id, redactions } of previews) assertNoDoubtfulValues(id, redactions);
        return true;
      }
      const message = `Send this to ${previews[0]?.registry}?`;
      return (await (await import('@clack/prompts')).confirm({ message, initialValue: false })) === true;
    };
    const results = await proposeItems(ids, { registry, dryRun, confirm: out.isJson ? undefined : confirm });
    const first = results[0] as ProposeResult;
    out.result(ids.length === 1 ? first : results, () => {
      if (!wasShown) printPreviews(results, out);
      out.line(formatProposal({ ...first, id: results.map(({ id }) => id).join(', ') }));
    });
    if (first.error) out.failure('warning', first.error);
    return first.outcome === 'invalid' ? EXIT.failed : EXIT.done;
  },
});

function printPreviews(previews: ProposalPreview[], out: Output): void {
  for (const { patch } of previews) out.patch(patch);
  out.line();
  for (const { id, redactions, leftOut, diagnostics } of previews) {
    printRedactions(id, redactions, out);
    for (const path of leftOut) out.line(['yellow', 'left out '], previews.length > 1 ? `${id}/${path}` : path);
    printDiagnostics(diagnostics, out);
  }
  const { source, branch, throughFork } = previews[0] as ProposalPreview;
  out.line('To ', ['bold', source], `, as the branch ${branch}${throughFork ? ' of your fork' : ''}`);
}
