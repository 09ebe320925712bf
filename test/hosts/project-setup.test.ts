import { existsSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { createUser } from '../support/user.ts';
import { cloneRepository, TEAM_FILES } from '../support/vendored-project.ts';

const GUARD = { '.agents/lessons/deploy.md': TEAM_FILES['lessons/deploy.md'] };
const PACKAGE_ROOT = fileURLToPath(new URL('../..', import.meta.url));

function createProject(files = GUARD) {
  const [user, root] = [createUser(), createRepository(files)];
  const setUp = (...args) => user.lessons('setup', '--project', ...args, { cwd: root });
  const getStatus = (directory = root) => execGit(directory, 'status', '--porcelain', '--ignored');
  return { user, root, setUp, getStatus };
}

test('the runtime is small, marked as generated, credited and free of local paths', async () => {
  const { user, root, setUp } = createProject();
  expect(await setUp()).toMatchObject({ status: 0 });
  const runtime = readFiles(join(root, '.agents/runtime'), 'latin1');
  expect(Object.values(runtime).join('').length).toBeLessThan(1_000_000);
  for (const name of Object.keys(runtime).filter((name) => name.endsWith('.cjs')))
    expect(runtime[name]).toMatch(/^\/\/ @generated/);
  expect(runtime['LICENSES.txt']).toMatch(/^picomatch .*\(MIT\)/m);
  expect(execGit(root, 'check-attr', 'linguist-generated', '.agents/runtime/lessons.cjs')).toMatch(/set$/);
  const text = Object.values(readFiles(root)).join('');
  for (const path of [PACKAGE_ROOT, user.home, process.execPath]) expect(text).not.toContain(path);
  expect(readFiles(user.home)).toEqual({});
  expect(statSync(join(root, '.claude/settings.json')).mode).toBe(statSync(join(root, '.git/HEAD')).mode);
});

test('another user gets the same bytes, also in a clone with converted line endings', async () => {
  const { root, setUp, getStatus } = createProject();
  await setUp();
  commitFiles(root);
  const clone = cloneRepository(root, '--config', 'core.autocrlf=true');
  const { hosts, runtime } = await createUser().json('setup', '--project', { cwd: clone });
  expect([runtime, ...hosts].map(({ status }) => status)).toEqual(Array(7).fill('unchanged'));
  expect(getStatus(clone)).toBe('');
});

test('a second run upgrades the runtime and the hosts that are set up, and adds no host', async () => {
  const { root, setUp, getStatus } = createProject();
  await setUp('claude');
  commitFiles(root);
  const settings = readFileSync(join(root, '.claude/settings.json'), 'utf8');
  writeFiles(root, {
    '.agents/runtime/lessons.cjs': 'old',
    '.agents/runtime/old-chunk.cjs': 'old',
    '.claude/settings.json': settings.replaceAll('"timeout": 10', '"timeout": 5'),
  });
  expect(await setUp()).toMatchObject({ status: 0 });
  expect(getStatus()).toBe('');
});

test.each([
  ['no host files', {}],
  [
    'host files of its own',
    {
      '.claude/settings.json':
        '\uFEFF{\r\n\t"hooks": {\r\n\t\t"Stop": [{ "hooks": [{ "type": "command", "command": "make lint" }] }]\r\n\t}\r\n}',
      '.gemini/settings.json': '{\n  // A comment\n  "hooks": {}\n}\n',
      '.codex/hooks.json': '{}\n',
      '.cursor/hooks.json': '{ "version": 1, "hooks": {} }\n',
      '.github/hooks/lessons.json': '',
    },
  ],
])('--remove, in a clone, restores a project with %s', async (_, files) => {
  const { root, setUp } = createProject({ 'a.txt': '', ...files });
  const base = execGit(root, 'rev-parse', 'HEAD');
  expect(await setUp()).toMatchObject({ status: 0 });
  commitFiles(root);
  const clone = cloneRepository(root);
  expect(await createUser().lessons('setup', '--project', '--remove', { cwd: clone })).toMatchObject({ status: 0 });
  expect(execGit(clone, 'diff', '--stat', base)).toBe('');
  expect(['.agents', '.opencode'].filter((name) => existsSync(join(clone, name)))).toEqual([]);
});

test('the runtime stays until its last host is removed', async () => {
  const { root, setUp, getStatus } = createProject();
  await setUp('claude', 'codex');
  await setUp('--remove', 'codex');
  expect(existsSync(join(root, '.agents/runtime/lessons.cjs'))).toBe(true);
  await setUp('--remove', 'claude');
  expect(getStatus()).toBe('');
});

test('--remove is refused inside an agent', async () => {
  const { user, root, setUp, getStatus } = createProject();
  await setUp();
  commitFiles(root);
  const { status, stderr } = await user.lessons('setup', '--project', '--remove', {
    cwd: root,
    env: { CLAUDECODE: '1' },
  });
  expect([status === 0, getStatus()]).toEqual([false, '']);
  expect(stderr).toContain('Only a person can weaken a guard');
});

test('reports what a clone would lack', async () => {
  const config = JSON.stringify({ registries: [{ name: 'team', source: './registry' }] });
  const { setUp } = createProject({ '.gitignore': '.claude/\n*.cjs\n', '.agents/lessons.json': config });
  const { status, stdout } = await setUp();
  expect(status).toBe(3);
  for (const text of ['--vendor', 'git add --force .claude/settings.json', 'git add --force .agents/runtime'])
    expect(stdout).toContain(text);
});

test('keeps a directory that is not the runtime, and writes nothing outside the project', async () => {
  const { root, setUp, getStatus } = createProject({ '.agents/runtime/notes.txt': 'mine' });
  for (const flags of [[], ['--remove']]) expect((await setUp(...flags)).stderr).toContain('was not written by');
  expect(getStatus()).toBe('');
  const outside = createTempDirectory();
  symlinkSync(outside, join(writeFiles(root, { '.agents': null }), '.claude'));
  expect((await setUp('claude')).stdout).toContain('where a project may not write');
  expect(readFiles(outside)).toEqual({});
});
