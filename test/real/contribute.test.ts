import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { createContributor, renderLongLesson } from '../contribute/support.ts';
import { createConversation } from '../hosts/support.ts';
import { createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { createUser, runProgram } from '../support/user.ts';
import { installCondaProgram } from './support/conda.ts';
import { startGitea } from './support/gitea.ts';
import { startSshd } from './support/sshd.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const PULLS = '/repos/maintainer/team/pulls';

test('actionlint accepts the workflows, and is able to refuse one', async () => {
  const lint = (...files) => runProgram(installCondaProgram('actionlint', '1.7.12'), files);
  const workflows = ['registry', 'ci'].map((name) => join(ROOT, `.github/workflows/${name}.yml`));
  for (const flags of [[], ['--site']]) {
    const { dir } = await createUser().json('init', 'team', '--tool', 'acme/lessons', ...flags);
    workflows.push(...['.github', '.gitea'].map((forge) => join(dir, forge, 'workflows/registry.yml')));
  }
  expect(await lint(...workflows)).toMatchObject({ status: 0, stdout: '' });
  const broken = writeFiles(createTempDirectory(), {
    'a.yml': readFileSync(workflows[0], 'utf8').replace('event_name', 'event_nam'),
  });
  expect((await lint(join(broken, 'a.yml'))).status).toBe(1);
});

test('a proposal goes over ssh, and is queued while the server is down', async () => {
  const home = createTempDirectory();
  execGit(home, 'clone', '--quiet', '--bare', createRepository({ 'lessons/old.md': renderLesson('Old') }), 'team.git');
  execFileSync('chmod', ['-R', 'a+rwX', home]);
  const sshd = await startSshd(home);
  onTestFinished(() => sshd.stop());
  const user = await createContributor('forge:team.git', { GIT_SSH_COMMAND: `ssh -F '${sshd.config}'` });
  user.write({ 'lessons/mine.md': renderLongLesson('mine') });
  const { outcome, branch } = await user.json('propose', 'mine');
  expect(outcome).toBe('pushed');
  expect(`${execGit(join(home, 'team.git'), 'show', `${branch}:lessons/mine.md`)}\n`).toBe(renderLongLesson('mine'));
  await sshd.stop();
  const added = await user.json('add', '--share', '--trigger', 'terraform apply', '--body', 'Read the plan first.');
  expect(added.retain).toBe('queued');
});

// Each test goes on from where the one before it ended.
describe('the whole loop on Gitea', () => {
  const [maintainer, reader] = [createUser(), createUser()];
  const [checkout, installed] = [createTempDirectory(), createTempDirectory()];
  let gitea;
  let api;
  let url;
  const withLogin = (address) => address.replace('//', `//maintainer:${gitea.users.maintainer.token}@`);

  beforeAll(async () => {
    gitea = await startGitea('maintainer', 'reader');
    api = gitea.users.maintainer.api;
    url = `${gitea.url}/maintainer/team.git`;
    // One has a token, and the other a password in git's credential helper and no write access.
    Object.assign(maintainer.env, { LESSONS_TOKEN: gitea.users.maintainer.token, LESSONS_TOKEN_HOST: gitea.url });
    writeFiles(maintainer.home, { '.gitconfig': '[user]\nname = Maintainer\nemail = maintainer@example.com\n' });
    writeFiles(reader.home, {
      '.gitconfig': '[user]\nname = Reader\nemail = reader@example.com\n[credential]\nhelper = store\n',
      '.git-credentials': `${gitea.url.replace('//', `//reader:${gitea.users.reader.password}@`)}\n`,
    });
    for (const name of ['team', 'tool']) await api('POST', '/user/repos', { name, default_branch: 'main' });
  });
  afterAll(() => gitea?.stop());

  /** Runs a job's shell steps as a runner would. Only `publish` has credentials, and the tool is installed once. */
  async function runJob(name, ref) {
    const cwd = createTempDirectory();
    execGit(cwd, 'clone', '--quiet', name === 'publish' ? withLogin(url) : url, '.');
    execGit(cwd, 'fetch', '--quiet', 'origin', ref);
    execGit(cwd, 'checkout', '--quiet', '--detach', 'FETCH_HEAD');
    const workflow = parse(readFileSync(join(cwd, '.gitea/workflows/registry.yml'), 'utf8'));
    const env = {
      ...process.env,
      ...workflow.env,
      PATH: `${installed}/bin:${process.env.PATH}`,
      GITHUB_ACTIONS: 'true',
      GITHUB_BASE_REF: 'main',
      npm_config_prefix: installed,
      npm_config_userconfig: process.env.npm_config_userconfig ?? join(userInfo().homedir, '.npmrc'),
    };
    let log = '';
    for (const step of workflow.jobs[name].steps) {
      if (!step.run || (step.name === 'Install lessons' && existsSync(join(installed, 'bin/lessons')))) continue;
      const { status, stdout, stderr } = await runProgram('bash', ['-e', '-c', step.run], { cwd, env });
      log += stdout + stderr;
      if (status !== 0) return { passed: false, log };
    }
    return { passed: true, log };
  }

  // Gitea checks a pull request in the background.
  const waitUntil = (callback) => vi.waitFor(callback, { timeout: 30_000, interval: 250 });
  const getPullNumber = (proposal) => Number(proposal.url.split('/').at(-1));
  const runCheckJob = (number) => runJob('check', `refs/pull/${number}/head`);
  const proposed = [];

  test('init and push; CI installs the tool from its git repository and publishes', async () => {
    const tool = createTempDirectory();
    for (const path of execGit(ROOT, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0'))
      if (path && existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(tool, path));
    execGit(createRepository({}, tool), 'push', '--quiet', withLogin(`${gitea.url}/maintainer/tool.git`), 'main');

    await maintainer.lessons('init', checkout, '--tool', `${gitea.url}/maintainer/tool.git#main`);
    commitFiles(checkout);
    execGit(checkout, 'push', '--quiet', withLogin(url), 'main');
    expect(await runJob('publish', 'main')).toEqual({
      passed: true,
      log: expect.stringContaining('Published 2 items'),
    });
    for (const user of [maintainer, reader]) expect((await user.lessons('sync', url)).status).toBe(0);
  });

  test('two users add and propose at once, one through a fork', async () => {
    const add = async (user, name, trigger, body) => {
      const { id } = await user.json('add', '--name', name, '--trigger', trigger, '--body', body);
      return user.json('propose', id);
    };
    const results = await Promise.all([
      add(maintainer, 'plan-first', 'terraform apply', 'Run terraform plan and read it before you apply.'),
      add(reader, 'name-the-context', 'kubectl delete', 'Pass --context, or kubectl deletes in the last cluster used.'),
    ]);
    expect(results).toMatchObject([
      { outcome: 'opened', throughFork: false },
      { outcome: 'opened', throughFork: true },
    ]);
    proposed.push(...results.map(getPullNumber));
    expect(await api('GET', `${PULLS}/${proposed[1]}`)).toMatchObject({
      user: { login: 'reader' },
      head: { repo: { full_name: 'reader/team' } },
    });
    for (const number of proposed)
      expect(await runCheckJob(number)).toEqual({ passed: true, log: expect.stringContaining('1 added, 0 changed') });
  });

  test('proposing again updates the same pull request', async () => {
    const file = 'lessons/name-the-context.md';
    writeFiles(reader.agents, {
      [file]: `${readFiles(reader.agents)[file]}\nList them with kubectl config get-contexts.\n`,
    });
    const revised = await reader.json('propose', 'name-the-context');
    expect([revised.outcome, getPullNumber(revised)]).toEqual(['updated', proposed[1]]);
    await waitUntil(async () => expect(await api('GET', `${PULLS}/${proposed[1]}/commits`)).toHaveLength(2));
    expect(await api('GET', `${PULLS}?state=all`)).toHaveLength(2);
  });

  test.each([
    ['slow-regex', "match:\n  patterns: ['(a+)+b']"],
    ['example', 'match:\n  calls: [{command: git stash}]\nexamples:\n  quiet: [git stash]'],
  ])('a lesson pushed by hand that breaks %s fails CI', async (rule, frontmatter) => {
    execGit(checkout, 'checkout', '--quiet', '-b', rule, 'main');
    commitFiles(checkout, { 'registry/lessons/bad.md': renderLesson('Bad', frontmatter) });
    execGit(checkout, 'push', '--quiet', withLogin(url), rule);
    const { number } = await waitUntil(() => api('POST', PULLS, { title: rule, head: rule, base: 'main' }));
    expect(await runCheckJob(number)).toEqual({ passed: false, log: expect.stringContaining(`title=${rule}::`) });
  });

  test("both merge without conflict, and after publish and sync each fires in the other user's hook", async () => {
    const queryAs = async (user, command) => (await createConversation('claude', {}, user).shell(command)).stdout;
    expect(await queryAs(reader, 'cd infra && terraform apply')).not.toContain('terraform plan');
    await waitUntil(() => api('POST', `${PULLS}/${proposed[0]}/merge`, { Do: 'merge' }));
    await waitUntil(() => api('POST', `${PULLS}/${proposed[1]}/merge`, { Do: 'squash' }));
    expect(await runJob('publish', 'main')).toEqual({
      passed: true,
      log: expect.stringContaining('Published 4 items'),
    });
    for (const user of [maintainer, reader]) {
      expect((await user.lessons('sync')).status).toBe(0);
      const ids = ['name-the-context', 'plan-first', 'shell/chmod-777'];
      expect(Object.keys(readFiles(join(user.agents, 'lessons')))).toEqual(ids.map((id) => `team/${id}.md`));
    }
    expect(await queryAs(reader, 'cd infra && terraform apply')).toContain('terraform plan');
    expect(await queryAs(maintainer, 'kubectl delete pod web')).toContain('get-contexts');
  });

  test('an edit of a synced lesson goes through the fork that exists', async () => {
    const file = 'lessons/team/plan-first.md';
    writeFiles(reader.agents, { [file]: `${readFiles(reader.agents)[file]}\nSave the plan with -out.\n` });
    const proposal = await reader.json('propose', 'plan-first');
    expect(proposal).toMatchObject({ outcome: 'opened', throughFork: true });
    expect(await api('GET', `${PULLS}/${getPullNumber(proposal)}/files`)).toMatchObject([
      { additions: 2, deletions: 0 },
    ]);
  });

  test('a token for repositories alone forks beside a namesake, and finds the fork after a rename', async () => {
    const { api: queryAs, password } = gitea.users.reader;
    await api('POST', '/user/repos', { name: 'kit', default_branch: 'main' });
    await queryAs('POST', '/user/repos', { name: 'kit' });
    const kit = `${gitea.url}/maintainer/kit.git`;
    execGit(createRepository({ 'lessons/old.md': renderLesson('Old') }), 'push', '--quiet', withLogin(kit), 'main');
    const response = await fetch(`${gitea.url}/api/v1/users/reader/tokens`, {
      method: 'POST',
      headers: { authorization: `Basic ${btoa(`reader:${password}`)}`, 'content-type': 'application/json' },
      body: JSON.stringify({ name: 'narrow', scopes: ['write:repository'] }),
    });
    const user = await createContributor(kit, {
      LESSONS_TOKEN: (await response.json()).sha1,
      LESSONS_TOKEN_HOST: gitea.url,
    });
    user.write({ 'lessons/one.md': renderLongLesson('one'), 'lessons/two.md': renderLongLesson('two') });
    const first = await user.json('propose', 'one');
    expect(first).toMatchObject({ outcome: 'opened', throughFork: true });

    await queryAs('PATCH', '/repos/reader/maintainer-kit', { name: 'renamed' });
    await api('PATCH', '/repos/maintainer/kit', { name: 'moved' });
    user.write({ 'lessons/one.md': renderLongLesson('one', { 1: 'Revised.' }) });
    expect(await user.json('propose', 'one')).toMatchObject({
      outcome: 'updated',
      url: first.url.replace('kit', 'moved'),
    });
    expect(await user.json('propose', 'two')).toMatchObject({ outcome: 'opened', throughFork: true });
  });
});
