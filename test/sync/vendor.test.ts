import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sync } from '../../src/api/index.ts';
import { withEnvironment } from '../hosts/support.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { renderSkill } from '../support/items.ts';
import { createUser } from '../support/user.ts';
import { cloneRepository, TEAM_FILES } from '../support/vendored-project.ts';

const DEPLOY = '.agents/lessons/team/deploy.md';
const getStatus = (root) => execGit(root, 'status', '--porcelain', '--ignored');

/** Returns a function that syncs `cwd` as one user, and returns the changes as `ACTION ID`. */
function createSync(cwd, userFolder = createTempDirectory()) {
  return async (options) => {
    const { homes } = await sync({ cwd, userFolder, project: true, ...options });
    return homes[0].changes.map(({ action, id }) => `${action} ${id}`).sort();
  };
}

async function createTeam(files = {}) {
  const [registry, project] = [createRepository(TEAM_FILES), createRepository({ 'a.txt': '', ...files })];
  const syncProject = createSync(project);
  await syncProject({ source: registry, name: 'team', vendor: true });
  commitFiles(project);
  const publishVersion = (version) =>
    commitFiles(registry, {
      'lessons/deploy.md': `${TEAM_FILES['lessons/deploy.md']}Version ${version}\n`,
      'skills/tidy/SKILL.md': renderSkill('tidy', `Version ${version}`),
    });
  return { registry, project, syncProject, publishVersion };
}

test('is remembered, and --no-vendor undoes it', async () => {
  const { project, syncProject } = await createTeam({ '.gitignore': 'dist\n' });
  expect(await syncProject()).toEqual([]);
  expect(getStatus(project)).toBe('');
  expect(execGit(project, 'ls-files', '.agents')).toContain(DEPLOY);
  expect(await createUser().lessons('sync', '--project', '--no-vendor', { cwd: project })).toMatchObject({ status: 0 });
  expect(execGit(project, 'ls-files', '-ci', '--exclude-standard')).toContain(DEPLOY);
  expect(existsSync(join(project, '.agents/.gitattributes'))).toBe(false);
  await syncProject({ vendor: true });
  expect(getStatus(project)).toBe('');
});

test.each([
  ['core.autocrlf', {}, ['--config', 'core.autocrlf=true']],
  ['an eol attribute', { '.gitattributes': '* text eol=crlf\n' }, []],
])('line-ending conversion by %s is not an edit', async (_, files, flags) => {
  const { project } = await createTeam(files);
  const clone = cloneRepository(project, ...flags);
  expect(readFileSync(join(clone, '.agents/lessons.lock'), 'utf8')).toContain('\r\n');
  expect(await createSync(clone)({ frozen: true })).toEqual([]);
  expect(await createSync(clone)()).toEqual([]);
  expect(getStatus(clone)).toBe('');
});

test('the first sync in a clone updates and removes committed items, and keeps an edit', async () => {
  const { registry, project, publishVersion } = await createTeam();
  publishVersion(2);
  commitFiles(registry, { 'lessons/uname.md': null });
  const clone = writeFiles(cloneRepository(project), { '.agents/lessons/team/always.md': '# Mine\n' });
  const changes = await createSync(clone)({ update: true });
  expect(changes).toEqual(['edited always', 'removed uname', 'updated deploy', 'updated tidy']);
});

test("a teammate's pulled update is not an edit", async () => {
  const { project, syncProject, publishVersion } = await createTeam();
  const clone = cloneRepository(project);
  const syncClone = createSync(clone);
  await syncClone();
  publishVersion(2);
  await syncProject({ update: true });
  commitFiles(project);
  execGit(clone, 'pull', '--quiet');
  publishVersion(3);
  expect(await syncClone({ update: true })).toEqual(['updated deploy', 'updated tidy']);
  expect(readFileSync(join(clone, DEPLOY), 'utf8')).toContain('Version 3');
});

test('archiving an item deletes no committed file', async () => {
  const { project } = await createTeam();
  const { lessons } = createUser();
  for (const args of [
    ['sync', '--project'],
    ['archive', 'team:uname'],
    ['sync', '--project'],
  ])
    expect(await lessons(...args, { cwd: project })).toMatchObject({ status: 0 });
  expect(getStatus(project)).toBe('');
  expect((await lessons('match', '--command', 'uname', '--json', { cwd: project })).stdout.trim()).toBe('[]');
});

test('needs --project, and an agent cannot undo it', async () => {
  const { project, syncProject } = await createTeam();
  await expect(syncProject({ vendor: true, project: false })).rejects.toThrow('--vendor needs --project');
  const undo = withEnvironment({ CLAUDECODE: '1' }, () => syncProject({ vendor: false }));
  await expect(undo).rejects.toThrow('Only a person');
  expect(getStatus(project)).toBe('');
});
