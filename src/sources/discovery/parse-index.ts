// Parses the agentskills.io discovery index, version 0.2.0.
import { LessonsError } from '../../format/errors.ts';
import { foldPath, getPathError } from '../../format/safe-path.ts';
import { checkFileCount, sanitizeErrorText } from '../errors.ts';
import { resolveSecureUrl } from '../http/client.ts';

export interface Artifact {
  type: 'skill-md' | 'archive';
  url: string;
  sha256: string;
}

/** An entry that cannot be installed has an `error` instead of an artifact. */
export type IndexEntry = { name: string } & (Artifact | { error: string });

const SCHEMA = 'https://schemas.agentskills.io/discovery/0.2.0/schema.json';

const formatValue = (value: unknown): string => sanitizeErrorText(JSON.stringify(value)?.slice(0, 200) ?? 'undefined');

export function parseDiscoveryIndex(text: string, indexUrl: URL): IndexEntry[] {
  const address = indexUrl.origin + indexUrl.pathname;
  const createError = (reason: string): LessonsError => new LessonsError('bad-manifest', `${address} ${reason}`);
  // Many sites respond to every unknown path with an HTML page.
  if (/^\s*</.test(text))
    throw new LessonsError('not-found', `${address} is an HTML page`, { hint: 'Check the address.' });
  let index: { $schema?: unknown; skills?: unknown } | null;
  try {
    index = JSON.parse(text);
  } catch {
    throw createError('is not valid JSON');
  }
  if (!Array.isArray(index?.skills)) throw createError('has no "skills" array');
  if ((index.$schema ?? SCHEMA) !== SCHEMA)
    throw new LessonsError('unsupported', `${address} has $schema ${formatValue(index.$schema)}, expected ${SCHEMA}`);
  checkFileCount(index.skills.length);
  const names = new Set<string>();
  return index.skills.map((entry: Record<string, unknown> | null) => {
    const name = entry?.name;
    if (typeof name !== 'string' || name.includes('/') || getPathError(name))
      throw createError(`has the invalid skill name ${formatValue(name)}`);
    if (names.has(foldPath(name))) throw createError(`lists ${formatValue(name)} twice`);
    names.add(foldPath(name));
    return { name, ...parseArtifact(entry ?? {}, indexUrl) };
  });
}

function parseArtifact({ type, url, digest }: Record<string, unknown>, indexUrl: URL): Artifact | { error: string } {
  const describe = (key: string, value: unknown, expected: string): { error: string } => ({
    error: `The index entry has ${key} ${formatValue(value)}, expected ${expected}`,
  });
  if (typeof digest !== 'string' || !/^sha256:[0-9a-f]{64}$/i.test(digest))
    return describe('digest', digest, '"sha256:" and 64 hexadecimal digits');
  if (type !== 'skill-md' && type !== 'archive') return describe('type', type, '"skill-md" or "archive"');
  const resolved = typeof url === 'string' ? resolveSecureUrl(indexUrl, url) : undefined;
  if (!resolved) return describe('url', url, 'a relative or https URL');
  return { type, url: resolved.href, sha256: digest.slice('sha256:'.length).toLowerCase() };
}
