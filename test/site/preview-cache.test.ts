import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { mapWithCache } from '../../src/build/result-cache.ts';
import { discoverItems } from '../../src/format/discovery/discover.ts';
import { revalidateDirectory, validateTargets } from '../../src/publish/validate.ts';
import { createDirectorySnapshot } from '../../src/sources/directory/directory-snapshot.ts';
import { createFixtureDirectory, writeFiles } from '../support/files.ts';
import { renderLesson, renderSkill } from '../support/items.ts';

const BODY =
  'Fetch the whole history before you merge, because a shallow clone has no common ancestor with the branch.';

test('a cached validation equals a full one after each change', async () => {
  const dir = createFixtureDirectory({
    'lessons/a.md': renderLesson('A', undefined, BODY),
    'lessons/b.md': renderLesson('B', 'priority: high'),
    'skills/one/SKILL.md': renderSkill('one', 'See [two](../two/SKILL.md).'),
  });
  const changes = [
    () => {},
    () => writeFiles(dir, { 'skills/two/SKILL.md': renderSkill('two') }),
    () => writeFiles(dir, { 'lessons/b.md': renderLesson('A', undefined, BODY) }),
    () => renameSync(join(dir, 'lessons/a.md'), join(dir, 'lessons/c.md')),
    () => writeFiles(dir, { 'skills/two': null }),
    () => writeFiles(dir, { 'lessons.config.json': '{"rules": {"broken-link": "off"}}' }),
  ];
  const cache = new Map();
  const reports = [];
  for (const applyChange of changes) {
    applyChange();
    const diagnostics = await revalidateDirectory(dir, await discoverItems(createDirectorySnapshot(dir)), cache);
    expect(diagnostics).toEqual((await validateTargets([dir], dir, {})).diagnostics);
    expect(diagnostics).not.toEqual(reports.at(-1));
    reports.push(diagnostics);
  }
});

test('mapWithCache computes only new inputs, and evicts the results of removed ones', async () => {
  const options = { cache: new Map(), getKey: String };
  const compute = vi.fn(async (inputs) => inputs.map((input) => ({ input })));
  await mapWithCache([1, 2], options, compute);
  expect(await mapWithCache([3, 2], options, compute)).toEqual([{ input: 3 }, { input: 2 }]);
  expect(compute).toHaveBeenLastCalledWith([3]);
  expect([...options.cache.keys()]).toEqual(['3', '2']);
});
