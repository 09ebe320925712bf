import { join, resolve } from 'node:path';
import { buildRegistry } from '../build/build-registry.ts';
import { readBuild, writeBuild } from '../build/output-directory.ts';
import type { Diagnostic } from '../format/diagnostic.ts';
import { LessonsError } from '../format/errors.ts';
import { isInside, resolveRealPath, type WorkspaceOptions } from '../home/paths.ts';
import type { SkippedFile } from '../hook/stats/usage-branch.ts';
import { discoverCheckoutItems } from '../library/includes/add-included.ts';
import { relativizeDiagnostics } from '../publish/validate.ts';
import type { SiteOptions } from '../site/origin.ts';
import type { UsageReader } from '../site/shared/usage.ts';
import { createWorkingSnapshot } from '../sources/directory/checkout.ts';

export interface BuildOptions extends Pick<WorkspaceOptions, 'cwd'>, SiteOptions {
  /** The registry. Defaults to the working directory. */
  dir?: string;
  out: string;
  /** Also write the catalogue, and the index that other installers read. */
  site?: boolean;
  /** Add a page with the team's usage to the catalogue, which may be public. */
  usage?: boolean;
}

export interface BuildResult {
  /** Null when there were errors, and nothing was written. */
  out: string | null;
  commit: string | null;
  items: number;
  /** The errors, or else the site's warnings. `validate` gives the other warnings. */
  diagnostics: Diagnostic[];
  /** Only with `usage`. */
  skippedUsageFiles?: SkippedFile[];
}

/** Writes a registry's content, manifest and index as static files. An earlier build in `out` is updated. */
export async function buildStaticFiles({ cwd = process.cwd(), ...options }: BuildOptions): Promise<BuildResult> {
  const [dir, out] = [resolve(cwd, options.dir ?? '.'), resolve(cwd, options.out)];
  if (options.usage && !options.site) throw new LessonsError('usage', '--usage needs --site');
  const [realDir, realOut] = [resolveRealPath(dir), resolveRealPath(out)];
  if (isInside(realDir, realOut))
    throw new LessonsError('usage', 'The registry cannot be inside the directory for its build');
  const discovery = await discoverCheckoutItems(await createWorkingSnapshot(dir), dir);
  const { snapshot } = discovery;
  // A build is skipped when a directory is read, so these items would vanish from the registry.
  const inOut =
    isInside(realOut, realDir) && discovery.found.find(({ main }) => isInside(join(realDir, main), realOut));
  if (inOut)
    throw new LessonsError('usage', `The directory for the build holds an item, ${inOut.main}`, {
      hint: 'Choose another for --out.',
    });
  const built = await buildRegistry(discovery, readBuild(out));
  const summary = { commit: snapshot.commit, items: built.manifest.items.length };
  if (built.errors.length > 0)
    return { out: null, ...summary, diagnostics: relativizeDiagnostics(built.errors, dir, cwd) };
  let skippedUsageFiles: SkippedFile[] | undefined;
  const readUsage: UsageReader = async (items) => {
    const usage = await (await import('../hook/stats/site-usage.ts')).readSiteUsage(dir, items);
    skippedUsageFiles = usage.skipped;
    return usage;
  };
  const site = options.site
    ? await (await import('../site/prepare-site.ts')).prepareSite(
        { ...options, dir, out, readUsage: options.usage ? readUsage : undefined },
        discovery,
        built.manifest,
      )
    : undefined;
  await writeBuild(out, built, snapshot);
  await site?.write();
  return {
    out,
    ...summary,
    diagnostics: relativizeDiagnostics(site?.warnings ?? [], dir, cwd),
    skippedUsageFiles,
  };
}
