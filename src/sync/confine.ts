import { dirname, join } from 'node:path';
import { getInstallPath, type ItemVersion } from '../home/installed.ts';
import { type Home, joinNormalizedPath } from '../home/paths.ts';
import { assertInProject } from '../home/trust.ts';
import { getAttributesFile, getGitignoreFile } from './gitignore.ts';

/** Throws if any path that a sync of `items` may write to resolves outside `project`. */
export function assertConfined(project: Home, items: Iterable<ItemVersion>, linksDirectory?: string): void {
  const { config, lock, dir } = project;
  const paths = new Set([
    config,
    lock,
    getGitignoreFile(project),
    getAttributesFile(project),
    join(dir, 'skills'),
    linksDirectory ?? dir,
  ]);
  for (const item of items) {
    if (item.type === 'lesson') paths.add(dirname(joinNormalizedPath(dir, getInstallPath(item))));
  }
  for (const path of paths) assertInProject(project, path);
}
