import { expect, test } from 'vitest';
import { validateItems } from '../../src/build/validate-items.ts';
import { discoverItems, listAllItems } from '../../src/format/discovery/discover.ts';
import { validateTargets } from '../../src/publish/validate.ts';
import { createDirectorySnapshot } from '../../src/sources/directory/directory-snapshot.ts';
import { createFixtureDirectory, writeFiles } from '../support/files.ts';
import { createRepository } from '../support/git.ts';
import { renderSkill } from '../support/items.ts';

const INTERNAL = 'metadata:\n  internal: true';

test('headers give the same duplicate names as reading every other skill', async () => {
  const dir = createFixtureDirectory({
    'skills/a/SKILL.md': renderSkill('plain'),
    'skills/b/SKILL.md': renderSkill('"Quoted"'),
    'skills/c/SKILL.md': '---\ndescription: Has no name\n---\n# C\n',
    'skills/d/SKILL.md': renderSkill('unique'),
    'skills/x/SKILL.md': renderSkill('plain', 'X'),
    'skills/y/SKILL.md': renderSkill('quoted', 'Y'),
    'skills/z/SKILL.md': renderSkill('c', 'Z'),
  });
  const discovery = await discoverItems(createDirectorySnapshot(dir));
  const items = listAllItems(discovery);
  const [found, others] = [/skills\/[x-z]/, /skills\/[a-d]/].map((path) => items.filter(({ main }) => path.test(main)));
  const scope = { snapshot: discovery.snapshot, found, others, levels: {} };
  const diagnostics = await validateItems({ ...scope, discovery });
  expect(diagnostics.filter(({ rule }) => rule === 'duplicate-name')).toHaveLength(3);
  expect(diagnostics).toEqual(await validateItems(scope));
});

test('the base reuses the header of an unchanged skill only', async () => {
  const dir = createRepository({
    'skills/plain/SKILL.md': renderSkill('plain'),
    'skills/hidden/SKILL.md': renderSkill('hidden', '', INTERNAL),
    'skills/shown/SKILL.md': renderSkill('shown', '', INTERNAL),
  });
  writeFiles(dir, { 'skills/shown/SKILL.md': renderSkill('shown') });
  const { changes } = await validateTargets([dir], dir, { base: 'HEAD', changed: true });
  expect(changes).toMatchObject([{ id: 'shown', change: 'added' }]);
});
