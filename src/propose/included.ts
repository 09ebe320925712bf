// An edit of an included item goes to the including registry as an own item that overrides it, or on request to its origin.
import { join } from 'node:path';
import { computeSha256 } from '../format/digest.ts';
import { LessonsError } from '../format/errors.ts';
import type { ItemFile } from '../format/item.ts';
import { getRegistryStateDirectory } from '../home/paths.ts';
import { parseIncludeSource } from '../library/includes/include-source.ts';
import { listReachingPatterns } from '../library/registries/patterns.ts';
import { parseSubscriptionSource } from '../library/registries/subscription.ts';
import type { Source } from '../sources/source.ts';
import { describeFiles, joinHashes } from './files.ts';
import type { ItemFiles, Proposal } from './records.ts';
import type { ProposalTarget } from './target.ts';

/** The repository that receives a proposal. */
export interface Recipient {
  /** The source as it is shown to the user. */
  source: string;
  parsedSource: Source;
  stateDirectory: string;
  /** Choose among the repository's items with one name. */
  patterns: string[];
}

export function resolveRecipient({ home, subscription, proposal }: ProposalTarget): Recipient {
  const parsedSource = parseSubscriptionSource(subscription, home) as Source;
  const stateDirectory = getRegistryStateDirectory(home, proposal.registry);
  const origin = proposal.isForOrigin && proposal.includedFrom;
  if (!origin)
    return { source: proposal.source, parsedSource, stateDirectory, patterns: listReachingPatterns(subscription) };
  return {
    source: origin.source,
    parsedSource: parseIncludeSource(origin, parsedSource),
    stateDirectory: join(stateDirectory, `origin-${computeSha256(origin.source).slice(0, 16)}`),
    patterns: [],
  };
}

/** Returns `installed` if the recipient's history has that version. An override is a new item there. */
export function selectBaseVersion(
  { id, includedFrom, isForOrigin }: Proposal,
  local: ItemFiles,
  installed: ItemFile[] | undefined,
): ItemFile[] | undefined {
  if (!includedFrom || isForOrigin || !installed) return installed;
  if (joinHashes(describeFiles(local)) !== joinHashes(installed)) return undefined;
  throw new LessonsError('nothing-to-propose', `"${id}" is the version that is included from ${includedFrom.name}`, {
    hint: 'Edit it first.',
  });
}
