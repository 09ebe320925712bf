import { expect, test } from 'vitest';
import { createFixtureDirectory } from '../support/files.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createContributor, createRegistry } from './support.ts';

test('a sync of another registry does not install a script that a reviewer added to a contribution', async () => {
  const files = { 'lessons/a.md': renderLesson('A') };
  const registry = createRegistry(files);
  const user = await createContributor(registry.url);
  user.write({ 'skills/tool/SKILL.md': renderSkill('tool', 'Run the formatter before each commit.') });
  const { branch } = await user.propose('tool');
  registry.change({ 'skills/tool/run.sh': '#!/bin/sh\n' }, branch);
  registry.squash(branch);

  await user.sync({ unattended: true });
  expect(await user.sync({ source: createFixtureDirectory(files), name: 'other' })).toHaveProperty('homes');
  expect(user.read('skills/tool/run.sh')).toBeUndefined();
  await user.sync({ source: 'team' });
  expect(user.read('skills/tool/run.sh')).toBe('#!/bin/sh\n');
});
