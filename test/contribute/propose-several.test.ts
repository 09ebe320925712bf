import { expect, test } from 'vitest';
import { execGit } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { createContributor, createRegistry, renderLongLesson } from './support.ts';

const getPath = (id) => `registry/lessons/${id}.md`;

async function createSubscription() {
  const registry = createRegistry({ [getPath('old')]: renderLongLesson('old') });
  const user = await createContributor(registry.url);
  user.write({ 'lessons/one.md': renderLongLesson('one'), 'lessons/git/two.md': renderLongLesson('two') });
  return { registry, user };
}

test('several items share one branch, which later proposals of any of them extend, and sync reconciles each', async () => {
  const { registry, user } = await createSubscription();
  const first = await user.lessons('propose', 'one', 'git/two', 'one');
  expect(first.stdout).toContain('Pushed one, git/two to a branch of team');
  const [branch] = registry.branches();
  expect(execGit(registry.bare, 'log', '--format=%s', `main..${branch}`)).toBe('Add 2 lessons');

  const [editedOne, editedOld] = ['one', 'old'].map((id) => renderLongLesson(id, { 3: 'Mine.' }));
  user.write({ 'lessons/one.md': editedOne, 'lessons/team/old.md': editedOld });
  const results = await user.proposeAll(['old', 'one']);
  expect(results.map(({ id, branch }) => [id, branch])).toEqual([
    ['old', branch],
    ['one', branch],
  ]);
  expect(results[0].patch).not.toContain('one.md');
  expect(registry.branches()).toEqual([branch]);
  const files = ['old', 'one', 'git/two'].map((id) => registry.show(branch, getPath(id)));
  expect(files).toEqual([editedOld, editedOne, renderLongLesson('two')]);

  registry.squash(branch);
  await user.sync();
  expect([user.read('lessons/one.md'), user.read('lessons/git/two.md')]).toEqual([undefined, undefined]);
  expect(['old', 'one', 'git/two'].map((id) => user.read(`lessons/team/${id}.md`))).toEqual(files);
});

test('nothing is sent if one item is invalid, or if two are in different pull requests', async () => {
  const { registry, user } = await createSubscription();
  user.write({
    'lessons/bad.md': renderLesson('bad', 'match: {keywords: [some phrase]}\nexamples: {fires: [{prompt: other}]}'),
  });
  const results = await user.proposeAll(['one', 'bad']);
  expect(
    results.map(({ outcome, diagnostics }) => [outcome, diagnostics.some(({ rule }) => rule === 'example')]),
  ).toEqual([
    ['invalid', false],
    ['invalid', true],
  ]);
  expect(registry.branches()).toEqual([]);

  for (const id of ['one', 'git/two']) await user.propose(id);
  expect((await user.proposeAll(['one', 'git/two'])).error.message).toContain('different pull requests');
});
