// Before a clone's first sync there is no install record, so only a hash shows that a vendored lesson is the locked one.
import { existsSync } from 'node:fs';
import { formatQualifiedId } from '../../format/ids.ts';
import { getInstalledFilePath } from '../../home/installed.ts';
import { type Home, isInside, resolveRealPath, type Workspace } from '../../home/paths.ts';
import { listProjects } from '../../home/projects.ts';
import { isTrusted } from '../../home/trust.ts';
import { hasLockedContent, listLockedItems } from '../../store/install-record.ts';
import { readProjectLock } from '../project-sources.ts';

/** Returns the qualified ids of the vendored lessons in untrusted projects whose files differ from the lock. */
export function listModifiedVendoredLessons(workspace: Workspace): string[] {
  return listProjects(workspace).flatMap(({ home }) => (isTrusted(home) ? [] : listModifiedLessons(home)));
}

function listModifiedLessons(home: Home): string[] {
  return [...readProjectLock(home)].flatMap(([registry, locked]) =>
    listLockedItems(locked).flatMap(({ type, id, digest }) => {
      if (type !== 'lesson') return [];
      const item = { registry, type, id, digest };
      const files = [`${id}.md`, `${id}.mdc`]
        .map((path) => getInstalledFilePath(home.dir, item, path))
        .filter(existsSync);
      const isReadable = files.length > 0 && files.every((file) => isInside(resolveRealPath(file), home.root));
      return isReadable && !hasLockedContent(home, item) ? formatQualifiedId({ source: registry, id }) : [];
    }),
  );
}
