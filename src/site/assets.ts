import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Snapshot } from '../format/snapshot.ts';
import { getPackageDirectory } from '../home/package.ts';
import { CATALOGUE_DIRECTORY, getVersionedDirectory } from './paths.ts';
import type { SiteItem } from './read-items.ts';

const ICON =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#0f766e"/><path d="M10.5 7.5h11v17l-5.5-4.5-5.5 4.5z" fill="#fff"/></svg>';

/** Reads the scripts and styles bundled for the browser, keyed by site path. */
export function readAssets(): { directory: string; files: Map<string, Uint8Array> } {
  const bundleDirectory = join(getPackageDirectory(), 'dist', 'site');
  const filesByName = new Map(
    readdirSync(bundleDirectory)
      .sort()
      .map((name) => [name, readFileSync(join(bundleDirectory, name))]),
  ).set('icon.svg', Buffer.from(ICON));
  const directory = getVersionedDirectory(filesByName);
  return { directory, files: new Map([...filesByName].map(([name, bytes]) => [directory + name, bytes])) };
}

/**
 * Configuration that static hosts read from the site root. Files in content/ have no extension, so without it a host or
 * browser may sniff one as HTML. A user's file of the same name takes precedence.
 */
export const SERVER_CONFIG_FILES: Record<string, string> = {
  // Without this, GitHub Pages omits .well-known.
  '.nojekyll': '',
  // Netlify and Cloudflare Pages
  _headers: `/*
  X-Content-Type-Options: nosniff
/content/*
  Content-Type: application/octet-stream
  Content-Security-Policy: sandbox
`,
  // Apache
  '.htaccess': `<FilesMatch "^[0-9a-f]{64}$">
  ForceType application/octet-stream
</FilesMatch>
`,
};

// Only formats that cannot contain scripts, identified by content because a server may send any content type.
const SIGNATURES = { png: /^\x89PNG\r\n/, jpg: /^\xff\xd8\xff/, gif: /^GIF8[79]a/, webp: /^RIFF.{4}WEBP/s };

/** Maps the registry path of each bundled image to its site path. */
export async function findImages(items: readonly SiteItem[], snapshot: Snapshot): Promise<Map<string, string>> {
  const images = new Map<string, string>();
  for (const { from, sha256 } of items.flatMap(({ files }) => files)) {
    if (!/\.(png|jpe?g|gif|webp)$/i.test(from)) continue;
    const header = String.fromCharCode(...(await snapshot.read(from)).subarray(0, 12));
    const [format] = Object.entries(SIGNATURES).find(([, signature]) => signature.test(header)) ?? [];
    if (format) images.set(from, `${CATALOGUE_DIRECTORY}/images/${sha256}.${format}`);
  }
  return images;
}
