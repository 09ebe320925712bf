import { LessonsError } from '../../format/errors.ts';
import type { Include } from '../../format/generated/registry.ts';
import { REGISTRY_CONFIG } from '../../format/layout.ts';
import { decodeText } from '../../format/markdown.ts';
import type { Snapshot } from '../../format/snapshot.ts';

export async function readConfigText(snapshot: Snapshot): Promise<string> {
  return snapshot.files.has(REGISTRY_CONFIG) ? decodeText(await snapshot.read(REGISTRY_CONFIG)) : '';
}

/** Checks only `includes`, so that an error elsewhere in the config does not stop a sync. */
export async function readIncludes(snapshot: Snapshot): Promise<Include[]> {
  const text = await readConfigText(snapshot);
  // A NUL indicates UTF-16, which must be an error instead of an empty list.
  if (!/include/i.test(text) && !text.includes('\0')) return [];
  const { parseRegistryConfig } = await import('../../lint/levels.ts');
  const { includes = [] } = parseRegistryConfig(text, REGISTRY_CONFIG, 'includes');
  const names = new Set<string>();
  const duplicate = includes.find(({ name }) => names.size === names.add(name).size);
  if (!duplicate) return includes;
  throw new LessonsError('bad-config', `${REGISTRY_CONFIG} has two includes named "${duplicate.name}"`, {
    hint: 'Rename or remove one of them.',
  });
}
