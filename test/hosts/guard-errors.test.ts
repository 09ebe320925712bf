import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createFixtureDirectory, writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createInProcessConversation } from './support.ts';

const renderGuard = (extraKeys = '', rules = '{command: rm -rf}') =>
  renderLesson('Guard', `action: block\n${extraKeys}\nmatch:\n  calls: [${rules}]`);

async function expectReported({ send, lessons }, pattern) {
  const { notice, stdout } = await send('SessionStart', { source: 'startup' });
  expect(notice).toMatch(pattern);
  expect(JSON.parse(stdout).hookSpecificOutput.additionalContext).toMatch(pattern);
  const doctor = await lessons('doctor');
  expect(doctor.stdout).toMatch(pattern);
  expect(doctor.status).not.toBe(0);
}

async function expectNotReported({ send, lessons }) {
  expect((await send('SessionStart', { source: 'startup' })).notice).toBeUndefined();
  expect((await lessons('doctor')).status).toBe(0);
}

test('an invalid unrelated key disables neither an own nor a synced guard', async () => {
  const { shell, lessons } = createInProcessConversation('claude', { 'own.md': renderGuard('priority: high') });
  await lessons('sync', createFixtureDirectory({ 'lessons/a.md': renderGuard('tags: {a: b}', '{command: git push}') }));
  expect((await shell('rm -rf a')).denied).toEqual(['Guard']);
  expect((await shell('git push')).denied).toEqual(['Guard']);
});

test.each([
  ['invalid YAML', renderGuard('a: [')],
  ['UTF-16', Buffer.from(`\ufeff${renderGuard()}`, 'utf16le')],
  ['a condition of the wrong type', renderGuard('', '{command: rm, path: {a: b}}')],
  ['an unknown key in a rule', renderGuard('', '{command: rm, branch: main}')],
])('an own guard with %s is reported, and the other guards deny', async (_, content) => {
  const user = createInProcessConversation('claude', {
    'broken.md': content,
    'valid.md': renderGuard('', '{command: git push}'),
  });
  await expectReported(user, /user:broken/);
  expect((await user.shell('git push')).denied).toEqual(['Guard']);
});

test('an own guard with an invalid regex pauses once, is reported, and keeps its other rules', async () => {
  const user = createInProcessConversation('claude', { 'own.md': renderGuard('', "{regex: '('}, {command: rm -rf}") });
  await expectReported(user, /user:own: Invalid regular expression/);
  expect((await user.shell('ls')).stdout).toMatch(/was paused.*Invalid regular expression/);
  await user.send('PostToolBatch');
  expect((await user.shell('pwd')).stdout).toBe('');
  expect((await user.shell('rm -rf a')).stdout).toContain('was blocked');
});

test('an unreadable upstream guard is reported, unless the subscription excludes it', async () => {
  const user = createInProcessConversation('claude', {});
  const registry = createFixtureDirectory({
    'lessons/valid.md': renderGuard(),
    'lessons/broken.md': renderGuard('a: ['),
  });
  await user.lessons('sync', registry, '--name', 'team');
  await expectReported(user, /team:broken/);
  await user.lessons('sync', registry, '--except', 'broken');
  await expectNotReported(user);
});

test('an installed guard that is overwritten with binary data is reported', async () => {
  const user = createInProcessConversation('claude', {});
  await user.lessons('sync', createFixtureDirectory({ 'lessons/a.md': renderGuard() }), '--name', 'team');
  writeFiles(join(user.agents, 'lessons'), { 'team/a.md': '\0\0\0' });
  await expectReported(user, /team:a/);
});

test('a broken advisory lesson is not reported as a guard', async () => {
  await expectNotReported(createInProcessConversation('claude', { 'broken.md': renderLesson('Advice', 'a: [') }));
});
