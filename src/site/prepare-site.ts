import type { Diagnostic } from '../format/diagnostic.ts';
import type { Discovery } from '../format/discovery/discover.ts';
import type { Manifest } from '../format/manifest.ts';
import { resolveOrigin, type SiteOptions } from './origin.ts';
import { prepareOutputDirectory } from './output-directory.ts';
import { planSite } from './plan-site.ts';
import type { UsageReader } from './shared/usage.ts';

/** Runs every step that can reject the site before anything is written, so that an error leaves `out` unchanged. */
export async function prepareSite(
  { dir, out, readUsage, ...options }: SiteOptions & { dir: string; out: string; readUsage?: UsageReader },
  discovery: Discovery,
  manifest: Manifest,
): Promise<{ write(): Promise<void>; warnings: Diagnostic[] }> {
  const { files, getDataFiles, warnings } = await planSite(discovery, manifest, {
    ...(await resolveOrigin(dir, options)),
    readUsage,
  });
  return { write: await prepareOutputDirectory(out, new Map([...getDataFiles(), ...files])), warnings };
}
