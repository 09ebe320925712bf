import type { QueueResult } from '../api/index.ts';
import type { Redaction } from '../propose/redact-files.ts';
import type { Output } from './output.ts';

export function printRedactions(id: string, redactions: readonly Redaction[], out: Output): void {
  for (const { path, line, kind } of redactions) {
    const location = `in ${path || id}, line ${line}`;
    if (kind === 'doubtful') out.line(['yellow', 'not redacted '], `possible credential ${location}`);
    else out.line(['yellow', 'redacted '], `${kind} ${location}`);
  }
}

type ProposalOutcome = Pick<QueueResult, 'id' | 'registry' | 'outcome' | 'url'>;

/** Describes the outcome of a proposal, for `propose`, `add --share` and `sync`. */
export function formatProposal({ id, registry, outcome, url }: ProposalOutcome): string {
  return {
    opened: `Opened a pull request for ${id}: ${url}`,
    updated: `Updated the pull request for ${id}: ${url}`,
    unchanged: `The pull request for ${id} is up to date: ${url}`,
    pushed: `Pushed ${id} to a branch of ${registry}. ${url ? `Open the pull request: ${url}` : 'Ask a maintainer to merge it.'}`,
    queued: `${id} is queued for ${registry}; the next \`lessons sync\` sends it.`,
    refused: `${id} was taken out of the queue for ${registry}.`,
    invalid: 'There are errors, so nothing was sent.',
    previewed: 'Nothing was sent.',
  }[outcome];
}
