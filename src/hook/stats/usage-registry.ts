// Relates the ids in logs and in usage files to the items and subscriptions of a library.
import { join } from 'node:path';
import { LessonsError } from '../../format/errors.ts';
import type { ItemRef } from '../../format/item.ts';
import { readConfig } from '../../home/config.ts';
import { listSyncedHomes } from '../../home/homes.ts';
import { getRegistryStateDirectory, type Home, type Workspace } from '../../home/paths.ts';
import { createUnknownRegistryError, parseSubscriptionSource, STARTER } from '../../library/registries/subscription.ts';
import type { Source } from '../../sources/source.ts';
import { createNotGitError } from './usage-branch.ts';

export interface UsageRegistry {
  name: string;
  home: Home;
  source: Source;
  syncStore: string;
}

/** Returns the id under which a usage file has `item`. Each machine has its own name for the registry. */
export const getRowId = ({ type, id }: ItemRef): string => (type === 'skill' ? `skill:${id}` : id);

/** Returns the subscription `name`, or else the only one. A project's subscriptions count once the user has synced it. */
export function findUsageRegistry(workspace: Workspace, name: string | undefined): UsageRegistry {
  const all = listSyncedHomes(workspace).flatMap((home) =>
    (readConfig(home).registries ?? []).map((subscription) => ({ home, subscription })),
  );
  const matching = all.filter(({ subscription }) =>
    name === undefined ? subscription.source !== STARTER.source : subscription.name === name,
  );
  const names = [...new Set(matching.map(({ subscription }) => subscription.name))];
  if (names.length > 1)
    throw new LessonsError('usage', `There are ${names.length} registries`, {
      hint: `Name one with --registry: ${names.join(', ')}.`,
    });
  if (!matching[0])
    throw name === undefined ? createNotGitError('No git registry is subscribed') : createUnknownRegistryError(name);
  const { home, subscription } = matching[0];
  const source = parseSubscriptionSource(subscription, home);
  if (!source) throw createNotGitError('The starter registry ships with lessons, and has no usage branch');
  return {
    name: subscription.name,
    home,
    source,
    syncStore: join(getRegistryStateDirectory(home, subscription.name), 'store'),
  };
}
