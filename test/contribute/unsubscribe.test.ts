import { expect, test } from 'vitest';
import { renderSkill } from '../support/items.ts';
import { readInstalledFiles } from '../support/team.ts';
import { createContributor, createRegistry, renderLongLesson } from './support.ts';

test("registry remove returns merged contributions to the user's own items", async () => {
  const registry = createRegistry({ 'lessons/theirs.md': renderLongLesson('theirs') });
  const user = await createContributor(registry.url);
  user.write({
    'lessons/db/mine.md': renderLongLesson('mine'),
    'lessons/taken.md': renderLongLesson('taken'),
    'skills/tool/SKILL.md': renderSkill('tool', 'Run the tool with care.'),
  });
  for (const id of ['db/mine', 'taken', 'tool']) expect((await user.propose(id)).outcome).toBe('pushed');
  for (const branch of registry.branches()) registry.squash(branch);
  const reviewedSkill = renderSkill('tool', 'Run the tool with care.\nA note from review.');
  registry.change({ 'skills/tool/SKILL.md': reviewedSkill });
  await user.sync();
  expect(user.read('lessons/db/mine.md')).toBeUndefined();

  const updatedLesson = renderLongLesson('mine', { 3: 'A later update.' });
  registry.change({ 'lessons/db/mine.md': updatedLesson });
  await user.sync();
  user.write({ 'lessons/taken.md': renderLongLesson('unrelated') });
  const { status, stdout } = await user.lessons('registry', 'remove', 'team');
  expect([status, stdout]).toEqual([0, expect.stringContaining('your own again, at lessons/db/mine.md')]);
  expect(readInstalledFiles(user.agents)).toEqual({
    'lessons/db/mine.md': updatedLesson,
    'lessons/taken.md': renderLongLesson('unrelated'),
    'lessons/team/taken.md': renderLongLesson('taken'),
    'skills/tool/SKILL.md': reviewedSkill,
  });
});
