// Applies a draft's explicit fields to the stored lesson that it duplicates.
import { isDeepStrictEqual } from 'node:util';
import { editBody, editKeys } from '../../format/edit-item.ts';
import type { CallRule, Item, Triggers } from '../../format/item.ts';
import { applyChanges } from '../edit/changes.ts';
import type { Draft } from './compose.ts';

/** Applies `draft.overrides` to `text`, the file of `item`. Tags and exceptions are added; other fields are replaced. */
export function applyOverrides(text: string, item: Item, draft: Draft): string {
  const { summary, kind, tags, priority, action, unless } = draft.overrides;
  const description = summary && draft.item.description;
  const changedAction = action === item.action ? undefined : action;
  let edited = applyChanges(text, item, { description, kind, addTags: tags, priority, action: changedAction });
  if (description) {
    const renameHeading = (heading: string): string =>
      heading === `# ${item.description}` ? `# ${description}` : heading;
    edited = editBody(edited, (body) => body.replace(/^# .*/m, renameHeading));
  }
  if (!action && !unless) return edited;

  // The same trigger can give other rules under another action: a guard has no keyword, for example.
  const hasOtherRules = getTriggerKey(item.match) !== getTriggerKey(draft.item.match);
  const match = hasOtherRules ? draft.item.match : item.match;
  const sourceRules = [...(item.match.calls ?? []), ...((unless && draft.item.match.calls) ?? [])];
  const calls = match.calls?.map(({ unless: _, ...rule }) => {
    const exceptions = sourceRules.flatMap((other) => (getRuleKey(other) === getRuleKey(rule) && other.unless) || []);
    return exceptions.length > 0 ? { ...rule, unless: [...new Set(exceptions)] } : rule;
  });
  if (hasOtherRules)
    return editKeys(edited, [
      [['match'], { ...match, calls }],
      [['examples'], draft.examples],
    ]);
  return isDeepStrictEqual(calls, match.calls) ? edited : editKeys(edited, [[['match', 'calls'], calls]]);
}

const getRuleKey = ({ unless: _, ...conditions }: CallRule): string => JSON.stringify(conditions);

/** Equal for triggers that differ only in order, exceptions and the case of phrases. `-d` and `-D` differ. */
export function getTriggerKey({ calls = [], ...others }: Triggers): string {
  const otherKeys = Object.entries(others).map((entry) => JSON.stringify(entry).toLowerCase());
  return [...calls.map(getRuleKey), ...otherKeys].sort().join();
}
