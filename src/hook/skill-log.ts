import { readValidSettings } from '../home/settings.ts';
import { Library } from '../library/library.ts';
import { getEntryKey } from '../library/match-candidates.ts';
import { VIEW_RECORD, withTriggerIndex } from '../library/trigger-index.ts';
import type { View } from '../library/view.ts';
import type { HookContext } from './select-response.ts';

/** A host reports only `name`, and which item has that name depends on the project. Other skills are not recorded. */
export async function recordSkillUse({ hookEvent, workspace, log }: HookContext, name: string): Promise<void> {
  if (!readValidSettings(workspace).enabled) return;
  const entry = await withTriggerIndex(workspace, 'trusted', (index) =>
    Library.open(workspace, index.record<View>(VIEW_RECORD), (library) => library.findSkill(name)),
  );
  const { callId } = hookEvent;
  if (entry) log.append({ event: 'invoked', key: getEntryKey(entry), registryHash: entry.origin.registryHash, callId });
}
