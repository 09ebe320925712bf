import { autocompleteMultiselect, isCancel, log, select } from '@clack/prompts';
import { LessonsError } from '../format/errors.ts';
import type { SkillChoice } from '../sync/choose-skills.ts';
import { escapeControlCharacters } from './output.ts';

const MAX_HINT_LENGTH = 60;

/** Returns the ids of the skills to install, or undefined for all of them, including those that are added later. */
export async function pickSkills(registry: string, skills: readonly SkillChoice[]): Promise<string[] | undefined> {
  const characterCount = skills.reduce((sum, { id, description }) => sum + id.length + description.length, 0);
  log.warn(
    `${registry} has ${skills.length} skills, whose descriptions total ${characterCount.toLocaleString('en')} characters.\n` +
      'Most hosts give the model only a few dozen descriptions (8,000 to 15,000 characters),\n' +
      'so each skill that you do not need can displace one that you do.',
  );
  const mode = await select({
    message: 'Which skills do you want?',
    options: [
      { value: 'choose', label: 'Search and choose' },
      { value: 'all', label: `All ${skills.length}` },
    ],
  });
  if (mode === 'all') return undefined;
  const descriptions = new Map(skills.map(({ id, description }) => [id, `${id} ${description}`.toLowerCase()]));
  const ids = isCancel(mode)
    ? mode
    : await autocompleteMultiselect({
        message: 'Type to search; Tab selects, Enter installs',
        options: skills.map(({ id, description }) => ({
          value: id,
          label: escapeControlCharacters(id),
          hint: escapeControlCharacters(description.replace(/\s+/g, ' ').slice(0, MAX_HINT_LENGTH)),
        })),
        filter: (query, { value }) =>
          query
            .toLowerCase()
            .split(' ')
            .every((word) => descriptions.get(value)?.includes(word)),
        maxItems: 12,
        required: true,
      });
  if (isCancel(ids)) throw new LessonsError('cancelled', 'Cancelled; nothing was installed');
  return ids as string[];
}
