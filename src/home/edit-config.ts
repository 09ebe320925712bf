import { isDeepStrictEqual } from 'node:util';
import { type JSONPath, parse } from 'jsonc-parser';
import { parseConfig, readConfig, readRawConfig, type Subscription } from './config.ts';
import { removeJsonValue, setJsonValue } from './edit-json.ts';
import type { Home } from './paths.ts';
import { readText } from './read-file.ts';
import { writeAtomic } from './write-file.ts';

type Edit = [JSONPath, unknown];

/** Sets values in lessons.json, or removes those given as undefined. The caller holds the home's mutex. */
export function editConfig(home: Home, edits: Edit[]): void {
  const before = readText(home.config) ?? '';
  parseConfig(before, home.config);
  // A null array counts as unset, and must be removed before an element can be added.
  const unset = edits.filter(([[key = '', ...subpath]]) => subpath.length > 0 && parse(before)?.[key] === null);
  const after = [...unset.map(([path]): Edit => [path.slice(0, 1), undefined]), ...edits].reduce(
    (text, [path, value]) =>
      value === undefined ? removeJsonValue(text, path, { keepsParents: true }) : setJsonValue(text, path, value),
    before || '{}\n',
  );
  parseConfig(after, home.config);
  if (after !== before) writeAtomic(home.config, after);
}

/** Appends `subscription`, or updates the changed keys of the existing subscription with its name. */
export function saveSubscription(home: Home, subscription: Subscription): void {
  const { registries = [] } = readConfig(home);
  const index = registries.findIndex(({ name }) => name === subscription.name);
  const saved = registries[index];
  // `readConfig` expands `OWNER/REPO@SKILL` into two keys, which must be written together.
  const isShorthand = !isDeepStrictEqual(readRawConfig(home).registries?.[index]?.only, saved?.only);
  const changed = (['source', 'path', 'updates', 'only', 'except', 'include'] as const).filter(
    (key) => isShorthand || !isDeepStrictEqual(saved?.[key], subscription[key]),
  );
  const edits = changed.map((key): Edit => [['registries', index, key], subscription[key]]);
  editConfig(home, saved ? edits : [[['registries', -1], subscription]]);
}

export function removeSubscription(home: Home, name: string): void {
  const index = readConfig(home).registries?.findIndex((subscription) => subscription.name === name) ?? -1;
  if (index !== -1) editConfig(home, [[['registries', index], undefined]]);
}
