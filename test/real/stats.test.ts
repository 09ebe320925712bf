import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { syncRegistries } from '../../src/api/sync.ts';
import { STASH } from '../hosts/support.ts';
import { getWeekAgo, renderUsageFile, writeConversation, writeUsageBranch } from '../stats/support.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { createRepository, execGit } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { createUser, LESSONS, runProgram } from '../support/user.ts';
import { findAccessibilityViolations, launchBrowser } from './support/browser.ts';
import { startGitea } from './support/gitea.ts';
import { approveCodexHooks, createHostUser, HOSTS } from './support/hosts.ts';
import { installHosts } from './support/hosts-install.ts';

const LESSON_FILES = {
  'lessons/followed.md': renderLesson('Followed', 'action: pause\nmatch: {calls: [{command: touch}]}'),
  'lessons/overridden.md': renderLesson('Overridden', 'action: pause\nmatch: {calls: [{command: mkdir}]}'),
  'lessons/resolved.md': renderLesson('Resolved', 'match: {errors: [cannot access]}'),
  'lessons/recurred.md': renderLesson('Recurred', 'match: {calls: [{command: uname}]}'),
};

test.each(['claude', 'codex', 'opencode'])(
  '%s follows one pause and overrides another, resolves a failure and repeats a mistake',
  async (name) => {
    await installHosts();
    const user = createHostUser(name);
    writeFiles(user.agents, LESSON_FILES);
    const lessons = (...args) => runProgram(process.execPath, [LESSONS, ...args], { cwd: user.home, env: user.env });
    expect(await lessons('setup', name)).toMatchObject({ status: 0 });
    if (name === 'codex') await approveCodexHooks(user);
    const lines = ['touch a', 'ls b', 'mkdir b', 'mkdir b', 'ls b', 'uname', 'uname -r'];
    await user.converse('go', { main: lines.map((line) => ({ calls: [HOSTS[name].shell(line)] })) });
    const { overall } = JSON.parse((await lessons('stats', '--json')).stdout);
    const none = { followed: 0, overridden: 0, resolved: 0, recurred: 0 };
    expect(Object.fromEntries(overall.lessons.map(({ id, outcomes }) => [id, outcomes]))).toEqual(
      Object.fromEntries(Object.keys(none).map((outcome) => [`user:${outcome}`, { ...none, [outcome]: 1 }])),
    );
  },
);

test('the usage page sorts by any column, and is accessible', async () => {
  const checkout = createRepository({ ...LESSON_FILES, [`lessons/${'z'.repeat(60)}.md`]: renderLesson('Long id') });
  const counts = { followed: { paused: 9, bytes: 2048 }, overridden: { paused: 10, overridden: 8, bytes: 900 } };
  await writeUsageBranch(checkout, { [`${getWeekAgo(0)}/a.json`]: renderUsageFile({ 0: counts, 3: counts }) });
  const out = createTempDirectory();
  expect(await createUser().lessons('build', checkout, '--out', out, '--site', '--usage')).toMatchObject({ status: 0 });
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.route('**', (route) => route.fulfill({ path: join(out, new URL(route.request().url()).pathname) }));
  await page.goto('http://127.0.0.1/usage.html');
  const sortBy = async (name) => {
    await page.getByRole('button', { name }).click();
    return (await page.locator('tbody th').allTextContents()).slice(0, 2);
  };
  expect(await sortBy('Context')).toEqual(['followed', 'overridden']);
  expect(await sortBy('Firings')).toEqual(['overridden', 'followed']);
  expect(await sortBy('Firings')).toEqual(['recurred', 'resolved']);
  await page.setViewportSize({ width: 360, height: 740 });
  const { x, width } = await page.getByRole('button', { name: 'Firings' }).boundingBox();
  expect(x + width).toBeLessThan(360);
  await page.setViewportSize({ width: 1100, height: 740 });
  const chart = await page.locator('.chart').first().boundingBox();
  expect(chart.x + chart.width).toBeLessThan(1100);
  expect(await findAccessibilityViolations(page)).toEqual([]);
});

test('20 machines share with Gitea at once, and the sums are exact', async () => {
  const gitea = await startGitea('writer', 'reader');
  onTestFinished(() => gitea.stop());
  const { writer, reader } = gitea.users;
  await writer.api('POST', '/user/repos', { name: 'team', default_branch: 'main' });
  const url = `${gitea.url}/writer/team.git`;
  const checkout = createRepository({ 'lessons/stash.md': STASH });
  execGit(checkout, 'push', '--quiet', url.replace('//', `//writer:${writer.token}@`), 'main');
  const machines = Array.from({ length: 21 }, () => createUser());
  for (const [index, machine] of machines.entries()) {
    await syncRegistries({ userFolder: machine.home, cwd: machine.home, source: url });
    for (let n = 0; n <= index; n++)
      writeConversation(machine, n, 'team:stash', n === 0 ? 'overridden' : 'followed', n);
  }
  const share = (machine, { token }) =>
    machine.lessons('stats', '--share', { env: { LESSONS_TOKEN: token, LESSONS_TOKEN_HOST: gitea.url } });
  const denied = await share(machines.pop(), reader);
  expect(denied).toMatchObject({ status: 1, stderr: expect.stringContaining('needs write access') });

  const results = await Promise.all(machines.map((machine) => share(machine, writer)));
  expect(results.map(({ status, stderr }) => [status, stderr])).toEqual(machines.map(() => [0, '']));
  expect((await share(machines[0], writer)).stdout).toContain('already has these counts');
  expect(await machines[0].json('stats', '--team')).toMatchObject({
    team: { machines: 20, skipped: [] },
    overall: {
      conversations: 210,
      lessons: [{ paused: 210, repeated: 20, bytes: 21_000, outcomes: { followed: 190, overridden: 20 } }],
    },
  });
  expect(await writer.api('GET', '/repos/writer/team/commits?sha=lessons-usage')).toMatchObject([
    { author: null, parents: [] },
  ]);
});
