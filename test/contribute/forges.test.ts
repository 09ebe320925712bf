import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findForge, getCompareUrl } from '../../src/propose/forge.ts';
import { parseSource } from '../../src/sources/source.ts';
import { readFiles, writeFiles } from '../support/files.ts';
import { createRepository, execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { renderLesson } from '../support/items.ts';
import { createUser } from '../support/user.ts';
import { startGitHub } from './github-mock.ts';
import { addMaintainerCheckout, createContributor, renderLongLesson } from './support.ts';

const FILES = { 'registry/lessons/old.md': renderLongLesson('old') };

async function createAuthor(url, env) {
  const user = await createContributor(url, env);
  user.write({ 'lessons/mine.md': renderLongLesson('mine') });
  return user;
}

describe('GitHub', () => {
  const [SIGN_IN, FORK, OPEN] = ['GET /repos/acme/team', 'POST /repos/acme/team/forks', 'POST /repos/acme/team/pulls'];

  async function startForge(name) {
    const github = await startGitHub(FILES);
    onTestFinished(github.stop);
    const env = { LESSONS_TOKEN: `${name}-token`, LESSONS_TOKEN_HOST: github.address };
    return { github, user: await createAuthor(github.url, env) };
  }

  test.each([
    ['writer', 'acme/team'],
    ['reader', 'reader/team-1'],
    ['ghs_app', 'acme/team'],
  ])('a %s opens one pull request from %s, and updates it', async (name, headRepository) => {
    const { github, user } = await startForge(name);
    execGit(user.home, 'config', '--file', '.gitconfig', 'credential.helper', 'store');
    const opened = await user.json('propose', 'mine');
    expect(opened).toMatchObject({ outcome: 'opened', url: github.pulls[0].html_url, throughFork: name === 'reader' });
    expect((await user.propose('mine')).outcome).toBe('unchanged');
    user.write({ 'lessons/mine.md': renderLongLesson('mine', { 1: 'Revised.' }) });
    expect(await user.propose('mine')).toMatchObject({ outcome: 'updated', url: opened.url });
    expect(github.pulls).toMatchObject([{ title: 'Add lesson mine', head: { repo: { full_name: headRepository } } }]);
    expect(github.pulls[0].body).toContain('keywords: `about mine`');
    expect(
      execGit(join(github.root, `${headRepository}.git`), 'show', `${opened.branch}:registry/lessons/mine.md`),
    ).toContain('Revised.');
    expect(Object.values(readFiles(user.home, 'latin1')).join()).not.toContain(`${name}-token`);
  });

  test('a dry run writes nothing', async () => {
    const { github, user } = await startForge('reader');
    expect(await user.propose('mine', { dryRun: true })).toMatchObject({ outcome: 'previewed', throughFork: true });
    expect(github.requests.filter(({ url }) => /receive-pack|forks|pulls/.test(url))).toEqual([]);
  });

  test('a token that may not open pull requests leads to the link, and a later try opens it', async () => {
    const { github, user } = await startForge('writer');
    github.refuse[OPEN] = [403, { message: 'Resource not accessible by personal access token' }];
    const { outcome, url, branch, error } = await user.propose('mine');
    expect([outcome, error.code]).toEqual(['pushed', 'forge']);
    expect(url).toBe(`http://${github.address}/acme/team/compare/main...${branch}?expand=1`);
    github.refuse = {};
    expect(await user.propose('mine')).toMatchObject({ outcome: 'opened', branch });
  });

  test('a refusal is given with its details', async () => {
    const { github, user } = await startForge('writer');
    const errors = [
      { code: 'custom', message: 'No commits between them' },
      { code: 'invalid', field: 'base' },
    ];
    github.refuse[OPEN] = [422, { message: 'Validation Failed', errors }];
    expect((await user.propose('mine')).error).toEqual({
      code: 'forge',
      message: 'Could not open the pull request: Validation Failed: No commits between them: base invalid (HTTP 422)',
    });
  });

  test.each([
    [SIGN_IN, 403, 'API rate limit exceeded', { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1' }, 1],
    [FORK, 429, 'You have exceeded a secondary rate limit', { 'retry-after': '300' }, 5],
    [SIGN_IN, 502, 'Server Error', {}, 1],
  ])(
    'when %s gives %i, it says how long to wait, and what is shared is queued',
    async (path, status, message, headers, minutes) => {
      const { github, user } = await startForge('reader');
      github.refuse[path] = [status, { message }, headers];
      expect((await user.propose('mine')).error).toMatchObject({
        message: expect.stringContaining(message),
        hint: `Try again in ${minutes} min.`,
      });
      const args = ['--trigger', 'terraform apply', '--body', 'Read the plan first.'];
      expect((await user.json('add', '--share', '--registry', 'team', ...args)).retain).toBe('queued');
      github.refuse = {};
      expect((await user.sync()).proposals).toMatchObject([{ outcome: 'opened' }]);
    },
  );

  test.each([
    ['writer', 'pushed'],
    ['reader', undefined],
  ])('a %s whose token the API refuses is told why', async (name, expected) => {
    const { github, user } = await startForge(name);
    github.refuse[SIGN_IN] = [403, { message: 'Resource protected by organization SAML enforcement' }];
    const { outcome, error } = await user.propose('mine');
    expect([outcome, error.message]).toEqual([expected, expect.stringMatching(/LESSONS_TOKEN: .*SAML/)]);
  });

  test('the pull request is found after its fork was renamed', async () => {
    const { github, user } = await startForge('reader');
    const { url } = await user.propose('mine');
    github.pulls[0].head.repo.full_name = 'reader/renamed';
    expect(await user.propose('mine')).toMatchObject({ outcome: 'unchanged', url });
  });

  test('a fork that is never ready, or has outdated workflows, is reported as the cause', async () => {
    const { github, user } = await startForge('reader');
    github.refuse[FORK] = [202, { full_name: 'reader/slow' }];
    const { error } = await user.propose('mine', { env: { LESSONS_TIMEOUT: '1' } });
    expect(error.message).toContain('Your fork is not ready');
    const rejection = 'refusing to allow a Personal Access Token to create or update workflow';
    writeFiles(github.host('reader/slow', FILES).bare, { 'hooks/pre-receive': `#!/bin/sh\necho ${rejection}; exit 1` });
    expect((await user.propose('mine')).error.hint).toContain('"Sync fork" on the page of reader/slow');
  });

  test('a description past the limit is cut at the end of a line', async () => {
    const { github, user } = await startForge('writer');
    const keywords = Array.from({ length: 4600 }, (_, index) => `word ${index}xy`);
    user.write({ 'lessons/mine.md': renderLesson('Mine', `match:\n  keywords: [${keywords}]`) });
    expect((await user.propose('mine')).outcome).toBe('opened');
    expect(github.pulls[0].body).toMatch(/added lesson `mine` \(advise\)$/);
  });

  test('sharing forks a public registry only if it is named', async () => {
    const { github, user } = await startForge('reader');
    expect((await user.share('mine')).error.code).toBe('public-registry');
    expect(github.requests.filter(({ url }) => url.endsWith('/forks'))).toEqual([]);
    expect((await user.share('mine', { registry: 'team' })).retain).toBe('retained');
  });

  test.each([
    ['acme/team', 'github.com'],
    ['git@github.com:acme/team.git', 'github.com'],
    ['ssh://git@ssh.github.com:443/acme/team.git', 'github.com'],
    ['corp@corp.ghe.com:acme/team.git', 'corp.ghe.com'],
  ])('%s is detected without a request', async (rawSource, host) => {
    const forge = await findForge(parseSource(rawSource, { base: '.' }));
    expect(forge).toMatchObject({ kind: 'github', api: `https://api.${host}`, repository: 'acme/team' });
    expect(getCompareUrl(forge, { base: 'main', branch: 'a/b', fork: 'sam/team' })).toBe(
      `https://${host}/acme/team/compare/main...sam:a/b?expand=1`,
    );
  });
});

async function startPlainServer() {
  const server = await startGitServer();
  onTestFinished(server.stop);
  const registry = addMaintainerCheckout(server.host('group/sub/team', FILES));
  return { server, registry, user: await createAuthor(registry.url) };
}

test('GitLab gets push options, and its answer gives the merge request', async () => {
  const { server, registry, user } = await startPlainServer();
  const url = `${server.url}/group/sub/team/-/merge_requests/7`;
  execGit(registry.bare, 'config', 'receive.advertisePushOptions', 'true');
  const hook = `#!/bin/sh\nenv | grep '^GIT_PUSH_OPTION_[0-9]' | sort > options\nprintf '\\nView merge request:\\n  ${url}\\n'\n`;
  writeFiles(registry.bare, { 'hooks/post-receive': hook });
  expect(await user.propose('mine')).toMatchObject({ outcome: 'opened', url });
  expect(readFileSync(join(registry.bare, 'options'), 'utf8')).toMatch(
    /=merge_request\.create\n.*=merge_request\.target=main\n.*=merge_request\.target_project=group\/sub\/team\n/,
  );
  expect(await user.propose('mine')).toMatchObject({ outcome: 'unchanged', url });
});

test('a server that takes no push options still gets the branch', async () => {
  const { registry, user } = await startPlainServer();
  const { outcome, branch } = await user.propose('mine');
  expect([outcome, registry.branches()]).toEqual(['pushed', [branch]]);
});

describe('what is shared while offline', () => {
  async function shareOffline() {
    const { server, registry, user } = await startPlainServer();
    server.intercept = (_, response) => response.writeHead(503).end();
    expect(await user.share('mine')).toEqual({
      retain: 'queued',
      registry: 'team',
    });
    const goOnline = () => Object.assign(server, { intercept: undefined });
    return { registry, user, goOnline };
  }

  test('is sent by the next manual sync, and by no other', async () => {
    const { registry, user, goOnline } = await shareOffline();
    expect((await user.sync()).proposals).toMatchObject([{ outcome: 'queued' }]);
    goOnline();
    for (const flag of ['--unattended', '--dry-run', '--offline', '--frozen']) await user.lessons('sync', flag);
    expect(registry.branches()).toEqual([]);
    expect((await user.sync()).proposals).toMatchObject([{ id: 'mine', outcome: 'pushed' }]);
    expect((await user.sync()).proposals).toBeUndefined();
    expect(registry.branches()).toHaveLength(1);
  });

  test.each([
    ['changed', renderLongLesson('mine', { 1: 'A private note.' }), 3],
    ['deleted', null, 0],
  ])('is not sent once it is %s', async (_, content, status) => {
    const { registry, user, goOnline } = await shareOffline();
    goOnline();
    user.write({ 'lessons/mine.md': content });
    expect((await user.lessons('sync')).status).toBe(status);
    expect([(await user.lessons('sync')).status, registry.branches()]).toEqual([0, []]);
  });
});

describe('add --share', () => {
  const LESSON = ['--name', 'plan', '--trigger', 'terraform apply', '--body', 'Read the plan first.'];

  test('sends the lesson that it saved, and without the flag nothing is sent', async () => {
    const { registry, user } = await startPlainServer();
    expect((await user.json('add', ...LESSON)).retain).toBe('local-only');
    await user.sync();
    expect(registry.branches()).toEqual([]);
    const cwd = createRepository({ 'lessons/plan.md': renderLongLesson('a private project') });
    const { retain, proposal } = await user.json('add', '--share', ...LESSON, { cwd });
    expect(retain).toBe('retained');
    expect(registry.show(proposal.branch, 'registry/lessons/plan.md')).toContain('Read the plan first.');
  });

  test('queues while the server is down', async () => {
    const server = await startGitServer();
    const user = await createContributor(server.host('team', FILES).url);
    await server.stop();
    const { status, stdout } = await user.lessons('add', '--share', '--json', ...LESSON);
    expect([status, JSON.parse(stdout).retain]).toEqual([0, 'queued']);
  });

  test('without a registry, keeps the lesson and fails', async () => {
    const user = createUser();
    const { status, stdout } = await user.lessons('add', '--share', '--json', ...LESSON);
    expect([status, JSON.parse(stdout)]).toMatchObject([
      1,
      { retain: 'local-only', error: { code: 'not-proposable' } },
    ]);
    expect(readFiles(user.agents)['lessons/plan.md']).toContain('Read the plan first.');
  });
});
