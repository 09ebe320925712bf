// Paths in the site. They use only characters that every web server, object store and file system treats alike.

import { computeSha256 } from '../format/digest.ts';
import type { ItemRef } from '../format/item.ts';
import { createSlug } from '../format/slug.ts';

export const FRONT_PAGE = 'index.html';
export const LIST_PAGE = 'all.html';
export const CATALOGUE_DIRECTORY = 'catalogue';

const PORTABLE_PATH = /^[a-z0-9][a-z0-9_-]{0,99}(\/[a-z0-9][a-z0-9_-]{0,99}){0,4}$/;

// Dots are replaced too: some servers would execute `setup.php.html` as PHP.
function toPortablePath(path: string): string {
  return PORTABLE_PATH.test(path) ? path : `${createSlug(path, 60) || 'item'}~${computeSha256(path).slice(0, 12)}`;
}

export const getItemPagePath = ({ type, id }: ItemRef): string => `${type}s/${toPortablePath(id)}.html`;

export const getFilePagePath = ({ id }: ItemRef, path: string): string =>
  `skills/${toPortablePath(id)}/${toPortablePath(path)}.html`;

/** Returns the relative path from `page` to the site root. */
export const getPathToRoot = (page: string): string => '../'.repeat(page.split('/').length - 1);

/** Returns a directory named by the hash of `files`, so that no HTTP cache mixes two builds. */
export function getVersionedDirectory(files: ReadonlyMap<string, Uint8Array>): string {
  const version = computeSha256([...files].map(([name, bytes]) => `${computeSha256(bytes)} ${name}`).join('\n'));
  return `${CATALOGUE_DIRECTORY}/${version.slice(0, 12)}/`;
}
