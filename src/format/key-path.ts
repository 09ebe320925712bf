import type { KeyPath } from './strict-yaml.ts';

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Returns `path` with each key spelled as in `data`, ignoring case. An exact or absent key is unchanged. */
export function resolveKeyPath(data: unknown, [key, ...rest]: KeyPath): KeyPath {
  if (key === undefined) return [];
  if (Array.isArray(data)) return [key, ...resolveKeyPath(data[Number(key)], rest)];
  if (!isMapping(data)) return [key, ...rest];
  // A single mapping stands for a list of one.
  if (String(key) === '0') return [key, ...resolveKeyPath(data, rest)];
  const spelling = Object.hasOwn(data, key)
    ? key
    : (Object.keys(data).find((name) => name.toLowerCase() === String(key).toLowerCase()) ?? key);
  return [spelling, ...resolveKeyPath(data[spelling], rest)];
}

/** Returns a copy of `mapping`. A key that is also present in its canonical case is not renamed. */
export function normalizeKeyCase(mapping: Record<string, unknown>, knownKeys: string[]): Record<string, unknown> {
  if (Object.keys(mapping).every((key) => knownKeys.includes(key))) return { ...mapping };
  const canonicalKeys = new Map(knownKeys.map((key) => [resolveKeyPath(mapping, [key])[0], key]));
  return Object.fromEntries(Object.entries(mapping).map(([key, value]) => [canonicalKeys.get(key) ?? key, value]));
}
