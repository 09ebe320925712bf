// The last known revocation lists. They are stored once per machine, by source, so a list that any sync reads applies to
// every home that subscribes to that source, and to no other.
import { join } from 'node:path';
import type { Revocation } from '../../format/revocation.ts';
import type { Subscription } from '../../home/config.ts';
import { encodePathAsFileName, type Home } from '../../home/paths.ts';
import { readCache } from '../../home/read-file.ts';
import { getSourceIdentity, type Source } from '../../sources/source.ts';
import { parseSubscriptionSource } from '../registries/subscription.ts';

export const LIST_FORMAT = '1';

export interface KnownList {
  format: string;
  /** The revision of the tip at which it was read. */
  revision?: string;
  revoked: Revocation[];
  /** The errors in the config file at that revision. */
  warnings: string[];
}

/** A branch or tag whose latest commit has a revocation list. */
export interface Tip {
  /** Equal for all subscriptions that read this tip. */
  key: string;
  source: Source;
  /** An unpinned fetch of the subscription reads this tip. */
  isFollowed: boolean;
}

type SubscribedSource = Pick<Subscription, 'source' | 'path'>;

/** Returns the default branch of a subscription's source, and the branch or tag that the subscription follows. */
export function listTips(source: Source | undefined): Tip[] {
  if (!source) return [];
  const { ref, tree } = source;
  const key = getSourceIdentity(source);
  if (!ref && !tree) return [{ key, source, isFollowed: true }];
  // A tree URL names its own ref, which only another `ref` overrides.
  const defaultBranch = { key, source: { ...source, ref: tree && 'HEAD' }, isFollowed: false };
  const isCommit = /^[0-9a-f]{7,64}$/i.test(ref ?? tree?.split('/')[0] ?? '');
  return isCommit ? [defaultBranch] : [defaultBranch, { key: `${key}#${ref ?? ''}`, source, isFollowed: true }];
}

/** Returns no tip for the starter registry, or for a source that cannot be parsed, which sync reports. */
export function listSubscriptionTips(home: Home, { source, path }: SubscribedSource): Tip[] {
  try {
    return listTips(parseSubscriptionSource({ name: '', source, path }, home));
  } catch {
    return [];
  }
}

export function getKnownListFile(user: Home, { key }: Tip): string {
  return join(user.state, 'revocations', `${encodePathAsFileName(key)}.json`);
}

export function readKnownList(user: Home, tip: Tip): KnownList | undefined {
  const list = readCache<KnownList>(getKnownListFile(user, tip), LIST_FORMAT);
  const isValid = (entry: Revocation): boolean => typeof entry?.id === 'string' && typeof entry.reason === 'string';
  return Array.isArray(list?.revoked) && list.revoked.every(isValid) && Array.isArray(list.warnings) ? list : undefined;
}

/** Returns the last known revocations of a subscription or lock entry of `home`. Makes no request. */
export function readKnownRevocations(user: Home, home: Home, subscription: SubscribedSource): Revocation[] {
  return listSubscriptionTips(home, subscription).flatMap((tip) => readKnownList(user, tip)?.revoked ?? []);
}
