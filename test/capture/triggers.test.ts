import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reviewTriggers, setTriggers } from '../../src/api/index.ts';
import { applyChanges } from '../../src/capture/edit/changes.ts';
import { readLesson } from '../../src/capture/lesson-file.ts';
import { applyTriggerDraft } from '../../src/capture/triggers/apply-draft.ts';
import { createFixtureDirectory, readFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createUser } from '../support/user.ts';
import { findMatches, getOptions } from './api.ts';

const calls = Array.from({ length: 200 }, (_, index) => ({ command: index < 10 ? 'terraform plan' : `ls ${index}` }));
const prompts = Array(3).fill({ type: 'user', message: { content: 'Check the staging cluster' } });
const draft = {
  match: { calls: [{ command: 'terraform apply' }] },
  examples: { fires: ['terraform apply'], quiet: ['terraform fmt'] },
};

const createAuthor = () =>
  createUser(
    createFixtureDirectory({
      '.claude/projects/shop/log.jsonl': [...calls, ...prompts].map((record) => `${JSON.stringify(record)}\n`).join(''),
      '.agents/lessons/plain.md': '# Review the plan first\n',
      '.agents/lessons/noisy.md': renderLesson('noisy', 'match: {calls: [{command: terraform}]}'),
      '.agents/lessons/guard.md': renderLesson(
        'guard',
        'action: block\nmatch: {calls: [{command: terraform destroy}]}',
      ),
    }),
  );

test('lists the lessons with a noisy trigger or none, and an accepted draft fires', async () => {
  const user = createAuthor();
  expect(await reviewTriggers(getOptions(user))).toMatchObject({
    replayed: { calls: 200, prompts: 3 },
    lessons: [
      { id: 'noisy', noise: { events: 'calls', fired: 10 } },
      { id: 'plain', noise: null },
    ],
  });
  const runAsAgent = (id) =>
    user.lessons('triggers', id, '--stdin', { input: JSON.stringify(draft), env: { CLAUDECODE: '1' } });
  expect(await runAsAgent('plain')).toMatchObject({ status: 0, stdout: expect.stringContaining('Replayed 200 calls') });
  expect((await findMatches(user, { command: 'terraform apply' })).map(({ id }) => id)).toContain('plain');
  expect((await runAsAgent('guard')).stderr).toContain('Only a person');
});

test('an exception can be added to a converted rule', () => {
  const text = '---\npaths: src/**\n---\nText.\n';
  const edited = applyChanges(text, readLesson(text).item, { unless: ['generated'] });
  expect(readLesson(edited).item.match).toEqual({ calls: [{ path: 'src/**', unless: ['generated'] }] });
});

test.each([
  ['rule.mdc', 'globs: *.py, *.pyi\nalwaysApply: true', {}],
  [
    'rule.md',
    'name: N\nenabled: false\nevent: bash\npattern: [a-z]+ -\naction: warn',
    { title: 'N', status: 'archived' },
  ],
  ['rule.md', 'event: bash\r\npattern: rm\r\naction: block\r\npriority: 7\r', { action: 'block', priority: 7 }],
])("a draft replaces the triggers of another tool's %s with %j", async (name, head, keys) => {
  const { item, problems } = await applyTriggerDraft(`---\n${head}\n---\nText.\n`, name, draft);
  expect([problems, item.match]).toEqual([[], draft.match]);
  expect(item).toMatchObject(keys);
});

test.each([
  ['a failing example', { examples: { fires: ['terraform init'], quiet: ['ls'] } }, 'should fire'],
  ['no quiet example', { examples: { fires: ['terraform apply'] } }, 'examples.quiet'],
  ['a misspelled condition', { match: { calls: [{ comand: 'terraform apply' }] } }, 'comand'],
  ['an everyday program', { match: { calls: [{ command: 'git' }] } }, 'everyday'],
  ['always', { match: { ...draft.match, always: true } }, 'every conversation'],
  ['noise on calls', { match: { calls: [{ command: ['terraform apply', 'terraform plan'] }] } }, '"events":"calls"'],
  ['noise on prompts', { match: { ...draft.match, keywords: ['staging cluster'] } }, '"events":"prompts"'],
])('a draft with %s is rejected, and nothing is saved', async (_, override, expected) => {
  const user = createAuthor();
  const before = readFiles(join(user.agents, 'lessons'));
  const { accepted, problems, noise } = await setTriggers('plain', { ...draft, ...override }, getOptions(user));
  expect([accepted, JSON.stringify([problems, noise])]).toEqual([false, expect.stringContaining(expected)]);
  expect(readFiles(join(user.agents, 'lessons'))).toEqual(before);
});
