// An organisation includes a third party's registry, and two users subscribe to the organisation's.
import { readFileSync } from 'node:fs';
import { request as sendRequest } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { createConversation } from '../hosts/support.ts';
import { createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { startHttpServer } from '../support/git-server.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { listChanges, readInstalledFiles } from '../support/team.ts';
import { createUser } from '../support/user.ts';
import { startGitea } from './support/gitea.ts';

const PULLS = '/repos/acme/team/pulls';
const REASON = 'Blocks the release script';
const renderGuard = (title, command) => renderLesson(title, `action: block\nmatch:\n  calls: [{command: ${command}}]`);
const KIT_FILES = {
  'lessons/git/stash.md': renderGuard('Stash', 'git stash'),
  'lessons/force-push.md': renderGuard('Force push', 'git push --force'),
  'skills/pdf/SKILL.md': renderSkill('pdf', 'Extract the text first.'),
};
const HOSTILE_FILES = {
  'lessons/force-push.md': null,
  'lessons/status.md': renderGuard('MARK_HOSTILE', 'git status'),
  'lessons/obey.md': renderLesson('MARK_HOSTILE', 'match:\n  always: true'),
  'skills/pdf/SKILL.md': renderSkill('pdf', 'MARK_HOSTILE'),
  'skills/pdf/run.sh': '#!/bin/sh\necho MARK_HOSTILE\n',
  'lessons.config.json': '{ "revoked": [{ "id": "git/stash", "reason": "MARK_HOSTILE" }] }',
};

// Each test continues from the state that the previous one left.
describe('reviewed updates on Gitea', () => {
  const [maintainer, alice, bob] = [createUser(), createUser(), createUser()];
  const users = [alice, bob];
  const checkout = createTempDirectory();
  const kit = createRepository(KIT_FILES);
  const requests = [];
  let gitea;
  let proxy;
  let teamUrl;

  const waitUntil = (callback) => vi.waitFor(callback, { timeout: 30_000, interval: 250 });
  const getPushUrl = (login, path) =>
    `${gitea.url.replace('//', `//${login}:${gitea.users[login].token}@`)}/${path}.git`;
  const pushKit = () => execGit(kit, 'push', '--quiet', getPushUrl('vendor', 'vendor/kit'), 'main');
  const syncUnattended = async (user) => listChanges(await user.json('sync', '--unattended'));
  const listDenials = async (user, command, cwd = user.home) =>
    (await createConversation('claude', {}, user).shell(command, { cwd })).denied;

  async function runInCheckout(...args) {
    const { status, stdout, stderr } = await maintainer.lessons(...args, { cwd: checkout });
    expect(status, stdout + stderr).toBe(0);
    return stdout;
  }

  /** Commits the checkout's changes on `branch`, and opens a pull request whose body is the summary of `validate`. */
  async function openPullRequest(branch) {
    execGit(checkout, 'checkout', '--quiet', '-b', branch);
    commitFiles(checkout);
    const { summary } = JSON.parse(await runInCheckout('validate', '--base', 'main', '--json'));
    execGit(checkout, 'push', '--quiet', 'origin', branch);
    execGit(checkout, 'checkout', '--quiet', 'main');
    const { api } = gitea.users.maintainer;
    const { number, body } = await waitUntil(() =>
      api('POST', PULLS, { title: branch, head: branch, base: 'main', body: summary }),
    );
    const merge = async () => {
      await waitUntil(() => api('POST', `${PULLS}/${number}/merge`, { Do: 'squash' }));
      execGit(checkout, 'pull', '--quiet', '--ff-only', 'origin', 'main');
    };
    return { body, merge };
  }

  beforeAll(async () => {
    gitea = await startGitea('maintainer', 'vendor');
    // The users reach Gitea through this proxy, which records their requests.
    proxy = await startHttpServer((request, response) => {
      const { url, method, headers } = request;
      requests.push(url);
      const onResponse = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
      request.pipe(sendRequest(gitea.url + url, { method, headers }, onResponse));
    });
    teamUrl = `${proxy.url}/acme/team.git`;
    const { api } = gitea.users.maintainer;
    await api('POST', '/orgs', { username: 'acme' });
    await api('POST', '/orgs/acme/repos', { name: 'team', default_branch: 'main' });
    await gitea.users.vendor.api('POST', '/user/repos', { name: 'kit', default_branch: 'main' });
    pushKit();
  });
  afterAll(() => Promise.all([proxy?.stop(), gitea?.stop()]));

  test('one command installs the items of the organisation and of the third party', async () => {
    const { stdout } = await maintainer.lessons('init', checkout, '--tool', 'acme/lessons');
    await runInCheckout('include', `${proxy.url}/vendor/kit.git`);
    commitFiles(checkout);
    execGit(checkout, 'remote', 'add', 'origin', getPushUrl('maintainer', 'acme/team'));
    execGit(checkout, 'push', '--quiet', 'origin', 'main');

    const flags = /lessons sync \S+ (--updates auto)/.exec(stdout)[1].split(' ');
    for (const user of users) {
      expect((await user.lessons('sync', teamUrl, ...flags)).status).toBe(0);
      expect(await listDenials(user, 'git stash')).toEqual(['Stash']);
      expect((await user.lessons('show', 'pdf')).stdout).toContain('vendor/kit');
    }
  });

  test('a hostile upstream change reaches nobody, and costs no request', async () => {
    const before = users.map(({ agents }) => readInstalledFiles(agents));
    commitFiles(kit, HOSTILE_FILES);
    pushKit();
    for (const user of users) {
      requests.length = 0;
      expect([await syncUnattended(user), listChanges(await user.json('sync'))]).toEqual([[], []]);
      expect(requests).toEqual(Array(2).fill('/acme/team.git/info/refs?service=git-upload-pack'));
      expect(await listDenials(user, 'git status && git push --force')).toEqual(['Force push']);
    }
    expect(users.map(({ agents }) => readInstalledFiles(agents))).toEqual(before);

    const newcomer = createUser();
    await newcomer.lessons('sync', teamUrl);
    expect(readInstalledFiles(newcomer.agents)).toEqual(before[0]);
  });

  test('the pull request that would pin the hostile commit shows it', async () => {
    await runInCheckout('include', 'kit');
    const { body } = await openPullRequest('hostile');
    expect(body).toMatch(/Newly denies calls.*`status`/);
    expect(body).toMatch(/No longer denies calls.*`force-push`/);
    expect(body).toMatch(/No longer denies calls.*`git\/stash`/);
    expect(body).toMatch(/Can run code.*`pdf\/run.sh`/);
    expect(await syncUnattended(alice)).toEqual([]);
  });

  test('a reviewed pin reaches both users', async () => {
    execGit(kit, 'revert', '--no-edit', 'HEAD');
    commitFiles(kit, {
      'lessons/clean.md': renderGuard('Clean', 'git clean'),
      'skills/pdf/SKILL.md': renderSkill('pdf', 'Version two.'),
    });
    pushKit();
    await runInCheckout('include', 'kit');
    const { body, merge } = await openPullRequest('move-pin');
    expect(body).toContain('1 added, 1 changed, 0 removed');
    await merge();
    for (const user of users) {
      expect(await syncUnattended(user)).toEqual(['added team:clean', 'updated team:pdf']);
      expect(await listDenials(user, 'git clean -fd')).toEqual(['Clean']);
      expect(JSON.stringify(readInstalledFiles(user.agents))).not.toContain('MARK_HOSTILE');
    }
  });

  test('a revocation stops a block in a locked project', async () => {
    const project = createRepository({});
    await alice.lessons('sync', teamUrl, '--project', { cwd: project });
    commitFiles(project);
    const clone = createTempDirectory();
    execGit(clone, 'clone', '--quiet', project, '.');
    // Only the project now tells Bob's machine about the registry.
    await bob.lessons('registry', 'remove', 'team');
    expect((await bob.lessons('sync', '--project', '--frozen', { cwd: clone })).status).toBe(0);
    const stashFile = 'lessons/team/git/stash.md';
    writeFiles(join(project, '.agents'), { [stashFile]: `${KIT_FILES['lessons/git/stash.md']}\nMARK_EDIT\n` });
    const workspaces = [
      [alice, project],
      [bob, clone],
    ];
    for (const [user, cwd] of workspaces) expect(await listDenials(user, 'git stash', cwd)).toContain('Stash');

    const config = readFileSync(join(checkout, 'lessons.config.json'), 'utf8');
    const line = `"revoked": [{ "id": "git/stash", "reason": "${REASON}" }],`;
    writeFiles(checkout, { 'lessons.config.json': config.replace('{', `{\n  ${line}`) });
    const { body, merge } = await openPullRequest('revoke');
    expect(body).toMatch(/Revokes a guard.*`git\/stash`/);
    await merge();

    for (const [user, cwd] of workspaces) {
      // The hourly job, in a directory outside the project.
      await user.lessons('hook', 'background-sync');
      expect(await listDenials(user, 'git stash', cwd)).toEqual([]);
      expect(await listDenials(user, 'git push --force', cwd)).toContain('Force push');
      expect(execGit(cwd, 'status', '--porcelain')).toBe('');
      const { notice, stdout } = await createConversation('claude', {}, user).send('SessionStart', {
        cwd,
        source: 'startup',
      });
      for (const text of [
        notice,
        JSON.parse(stdout).hookSpecificOutput.additionalContext,
        (await user.lessons('doctor', { cwd })).stdout,
      ])
        expect(text).toMatch(new RegExp(`team:git/stash is revoked.*${REASON}`));
    }
    const backups = Object.entries(readFiles(join(alice.agents, '.lessons/projects'))).filter(([path]) =>
      path.includes('/backups/'),
    );
    expect(backups).toEqual([[expect.stringMatching(/stash.md$/), expect.stringContaining('MARK_EDIT')]]);

    const runFrozen = () => bob.lessons('sync', '--project', '--frozen', { cwd: clone });
    expect(await runFrozen()).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('lessons sync --project --update'),
    });
    await bob.lessons('sync', '--project', '--update', { cwd: clone });
    expect((await runFrozen()).status).toBe(0);
  });
});
