import { compareItems } from '../format/item.ts';
import type { Registry } from '../library/registries/registry.ts';

export interface SkillChoice {
  id: string;
  description: string;
}

/** Returns the ids of the skills to install, or undefined for all of them. */
export type SkillChooser = (registry: string, skills: readonly SkillChoice[]) => Promise<string[] | undefined>;

const MAX_SKILLS_WITHOUT_CHOICE = 50;

/** If the new `registry` has many skills and no patterns, sets its subscription's `only` to what `chooser` returns. */
export async function offerSkillChoice({ subscription, items }: Registry, chooser: SkillChooser): Promise<void> {
  const skills = items.filter(({ type }) => type === 'skill').sort(compareItems);
  const hasPatterns = subscription.only || subscription.except || subscription.include;
  if (hasPatterns || skills.length <= MAX_SKILLS_WITHOUT_CHOICE) return;
  const ids = await chooser(
    subscription.name,
    skills.map(({ id, description }) => ({ id, description })),
  );
  // The choice is of skills only, so current and future lessons stay selected.
  if (ids) subscription.only = [...ids.map((id) => `skill:${id}`), 'lesson:*'];
}
