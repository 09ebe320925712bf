import { createArchivedPredicate, readValidConfig } from '../../home/config.ts';
import type { Workspace } from '../../home/paths.ts';
import { listProjectHomes } from '../../home/projects.ts';
import { withView } from '../open-library.ts';
import type { GuardError } from '../view.ts';

/** Returns the guards that `workspace` should enforce and that could not be loaded, in whole or in part. */
export async function listGuardErrors(workspace: Workspace): Promise<GuardError[]> {
  const errors = await withView(workspace, async (view) => view.guardErrors, 0);
  if (!errors.some(({ upstream }) => upstream)) return errors;
  const { selectItems } = await import('../registries/select.ts');
  const isArchived = createArchivedPredicate(workspace.user);
  return errors.filter(({ upstream }) => {
    if (!upstream) return true;
    const { registry, item } = upstream;
    const subscription = (upstream.home === 'user' ? [workspace.user] : listProjectHomes(workspace))
      .flatMap((home) => readValidConfig(home).registries ?? [])
      .find(({ name }) => name === registry);
    return subscription && selectItems({ subscription, items: [] }).includes(item) && !isArchived(item, registry);
  });
}

export function formatGuardError({ key, error: { file, line, message } }: GuardError): string {
  return key ? `${key}: ${message} (${file}:${line})` : `${file}: ${message}`;
}
