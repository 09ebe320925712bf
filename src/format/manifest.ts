import { LessonsError } from './errors.ts';
import type { Manifest } from './generated/manifest.ts';
import validateManifest from './generated/manifest.validate.cjs';

export type { Manifest };

export const MANIFEST_FILE = 'manifest.json';
export const INDEX_BRANCH = 'lessons-index';
/** Separate from `INDEX_BRANCH`, which clients fetch whole. */
export const LUNR_BRANCH = 'lessons-lunr';
export const USAGE_BRANCH = 'lessons-usage';
/** The branches that have no source commits, and that a search of the history must not download. */
export const GENERATED_BRANCHES = [INDEX_BRANCH, LUNR_BRANCH, USAGE_BRANCH];

// Content is named by its hash, so a cache never serves a stale file and no server rewrites or hides one.
export const getContentPath = (sha256: string): string => `content/${sha256}`;
export const getSegmentPath = (key: string): string => `index/${key}`;
export const getLunrPath = (key: string): string => `lunr/${key}.json`;

export function parseManifest(bytes: Uint8Array, origin: string): Manifest {
  const createError = (reason: string, hint = 'Build it again with `lessons build`.'): LessonsError =>
    new LessonsError('bad-manifest', `${origin} is not a lessons manifest: ${reason}`, { hint });
  let manifest: unknown;
  try {
    manifest = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw createError('it is not JSON');
  }
  if (validateManifest(manifest)) return manifest;
  const [{ instancePath = '', message = '' } = {}] = validateManifest.errors ?? [];
  if (instancePath === '/format') throw createError('its format is unknown to this version', 'Upgrade lessons.');
  throw createError(`${instancePath} ${message}`.trim());
}
