import { publishIndex } from '../../api/publish.ts';
import { INDEX_BRANCH, LUNR_BRANCH } from '../../format/manifest.ts';
import { defineCommand, EXIT } from '../command.ts';
import { declareString } from '../options.ts';
import { formatCount } from '../output.ts';
import { printDiagnostics } from '../print-diagnostics.ts';

export default defineCommand({
  argumentRange: [0, 1],
  options: {
    remote: { type: 'string', default: 'origin', requiresArg: true, describe: 'The git remote to push to' },
    branch: declareString("The source branch; defaults to the remote's default branch"),
  },
  examples: [['lessons publish', 'In CI, after a merge']],
  async run({ words: [dir], remote, branch }, out) {
    const published = await publishIndex({ dir, remote, branch });
    const commit = published.commit.slice(0, 7);
    const { lunrError } = published;
    const branches = lunrError ? INDEX_BRANCH : `${INDEX_BRANCH} and ${LUNR_BRANCH}`;
    const messages = {
      published: `Published ${formatCount(published.items, 'item')} of commit ${commit} to ${branches}.`,
      unchanged: `${branches} already ${lunrError ? 'holds' : 'hold'} commit ${commit}.`,
      superseded: `Commit ${commit} is no longer the branch's tip, so nothing was published.`,
      invalid: `${formatCount(published.diagnostics.length, 'error')}, so nothing was published.`,
    };
    out.result(published, () => {
      printDiagnostics(published.diagnostics, out);
      out.line(messages[published.outcome]);
    });
    if (lunrError)
      out.note(['yellow', 'warning: '], `${LUNR_BRANCH} was not updated: ${lunrError.message}. ${lunrError.hint}`);
    return published.outcome === 'invalid' ? EXIT.failed : EXIT.done;
  },
});
