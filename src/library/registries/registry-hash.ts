import type { Subscription } from '../../home/config.ts';
import type { Home } from '../../home/paths.ts';
import { Channel, hashWord } from '../../match/index/keys.ts';
import { getRegistryIdentity } from '../../sources/registry-identity.ts';
import type { Source } from '../../sources/source.ts';
import { listSubscriptionTips } from '../revocations/known-lists.ts';

/** Identifies a registry in session logs. Its name does not: each home chooses its own, and may reuse one. */
export const hashRegistry = (source: Source): number => hashWord(Channel.line, getRegistryIdentity(source));

/** Returns 0 for the starter registry, and for a source that cannot be parsed. */
export function hashSubscription(home: Home, subscription: Subscription): number {
  const [tip] = listSubscriptionTips(home, subscription);
  return tip ? hashRegistry(tip.source) : 0;
}
