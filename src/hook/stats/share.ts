// Shares this machine's counts with one registry. Each share replaces the machine's file, so a repeat adds nothing.
import { randomBytes } from 'node:crypto';
import { USAGE_BRANCH } from '../../format/manifest.ts';
import type { Library } from '../../library/library.ts';
import { hashRegistry } from '../../library/registries/registry-hash.ts';
import { getRegistryIdentity } from '../../sources/registry-identity.ts';
import { readConversations } from './history.ts';
import { isSharedName, readShareRecords, withShareLock, writeShareRecords } from './share-record.ts';
import type { Tally } from './tally.ts';
import { pushMachineFile, withUsageBranch } from './usage-branch.ts';
import { buildUsageWeeks, serializeUsageFile } from './usage-file.ts';
import { getRowId, type UsageRegistry } from './usage-registry.ts';
import { formatWeek } from './weeks.ts';

export interface SharedStats {
  registry: string;
  /** `empty` if none of the registry's items was used. `preview` for a dry run. */
  outcome: 'shared' | 'unchanged' | 'empty' | 'preview';
  branch: string;
  /** The file on the branch, and all of its text. */
  path: string;
  content: string;
}

export function shareUsage(library: Library, registry: UsageRegistry, dryRun: boolean): Promise<SharedStats> {
  const { user } = library.workspace;
  const { name, source, syncStore } = registry;
  return withShareLock(user, async () => {
    const records = readShareRecords(user);
    const identity = getRegistryIdentity(source);
    const record = records[identity] ?? { machineId: randomBytes(16).toString('hex'), names: [], weeks: [] };
    records[identity] = record;
    if (!isSharedName(records, name)) record.names.push(name);
    const weeks = buildUsageWeeks(readRegistryTallies(library, registry, record.names), record.weeks);
    const file = {
      registry: name,
      branch: USAGE_BRANCH,
      path: `${formatWeek(Date.now())}/${record.machineId}.json`,
      content: serializeUsageFile(weeks),
    };
    // The id is stored first: a dry run must show the id that a share uses, and an interrupted push may have arrived.
    writeShareRecords(user, records);
    if (weeks.length === 0) return { ...file, outcome: 'empty' };
    if (dryRun) return { ...file, outcome: 'preview' };
    const isChanged = await withUsageBranch(source, syncStore, (branch) =>
      pushMachineFile(branch, record.machineId, file.path, file.content),
    );
    Object.assign(record, { weeks, sharedAt: Date.now() });
    writeShareRecords(user, records);
    return { ...file, outcome: isChanged ? 'shared' : 'unchanged' };
  });
}

/** Returns each conversation's tallies of the registry's items, by row id. A tally with no hash must have one of `names`. */
function readRegistryTallies(library: Library, { name, home, source }: UsageRegistry, names: string[]): Tally[][] {
  const rowIds = new Set(library.listRegistryEntries(name, home).map(({ item }) => getRowId(item)));
  const expectedHash = hashRegistry(source);
  const selectTally = (tally: Tally): Tally[] => {
    const [, prefix = '', sourceName = '', id = ''] = /^(skill:)?([^:]*):(.*)$/.exec(tally.id) ?? [];
    const isOwn = tally.registryHash === undefined ? names.includes(sourceName) : tally.registryHash === expectedHash;
    return isOwn && rowIds.has(prefix + id) ? [{ ...tally, id: prefix + id }] : [];
  };
  return readConversations(library.workspace.user).conversations.map((tallies) => tallies.flatMap(selectTally));
}
