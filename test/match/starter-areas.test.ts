import { expect, test } from 'vitest';
import { explainExample } from '../../src/match/examples.ts';
import { readStarterLessons } from './starter-lessons.ts';

const lessons = readStarterLessons();
const entries = lessons.map(({ item }) => ({ item, data: null }));

test('each guard has the area tag of its directory, so that --except removes the whole area', () => {
  const guards = lessons.filter(({ item }) => item.action !== 'advise');
  expect(guards.length).toBeGreaterThan(0);
  const untagged = guards.filter(({ id, item }) => !item.tags.includes(`area:${id.split('/')[0]}`));
  expect(untagged.map(({ id }) => id)).toEqual([]);
});

test.each([
  ['rm -rf ~', ['ask']],
  ['terraform destroy', ['ask']],
  ["psql -c 'DROP TABLE users'", ['ask']],
  ['git branch -D feature', ['pause']],
  ['rm -rf node_modules dist .next coverage', []],
  ['git reset --hard', []],
  ['git push --force --dry-run', []],
  ['kubectl delete namespace shop --dry-run=server', []],
  ['terraform destroy --help', []],
  ['git commit -m "Do not run terraform destroy"', []],
])('in a clean working tree, the whole registry answers %s with %j', async (command, expected) => {
  const { matches } = await explainExample(entries, { command, state: { dirty: false } });
  expect(matches.map(({ action }) => action)).toEqual(expected);
});
