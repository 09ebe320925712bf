import { LessonsError } from '../../format/errors.ts';
import { getRawSource, type Subscription } from '../../home/config.ts';
import type { Home } from '../../home/paths.ts';
import { parseSource, type Source } from '../../sources/source.ts';

/** The registry that ships in the package. It has no fixed path, since the package may move. */
export const STARTER: Subscription = { name: 'starter', source: 'builtin:starter' };

/** Undefined for the starter registry. */
export function parseSubscriptionSource({ source, path }: Subscription, home: Home): Source | undefined {
  return source === STARTER.source ? undefined : parseSource(getRawSource(home, source), { base: home.root, path });
}

export function createUnknownRegistryError(name: string): LessonsError {
  return new LessonsError('unknown-registry', `No registry is named "${name}"`, {
    hint: 'See `lessons registry list`.',
  });
}
