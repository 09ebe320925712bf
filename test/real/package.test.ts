// Installs the package as the README says, and uses it away from the checkout.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import { createFixtureDirectory, createTempDirectory } from '../support/files.ts';
import { createRepository, execGit } from '../support/git.ts';
import { createUser, runProgram } from '../support/user.ts';

// npm needs the real home for the user's registry settings and cache, and nothing from the npm that runs the tests.
const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('npm_'));
const npm = (cwd, ...args) =>
  runProgram('npm', args, { cwd, env: { ...Object.fromEntries(inherited), HOME: userInfo().homedir } });

let url;
beforeAll(() => {
  const copy = createTempDirectory();
  for (const file of execGit('.', 'ls-files', '--cached', '--others', '--exclude-standard')
    .split('\n')
    .filter(existsSync))
    cpSync(file, join(copy, file));
  url = `git+${pathToFileURL(createRepository({}, copy))}`;
});

async function expectWorking(prefix) {
  const { env, home } = createUser();
  const lessons = (...args) => runProgram(join(prefix, 'bin/lessons'), args, { env, cwd: home });
  expect((await lessons('sync')).stdout).toContain('Try: lessons search');
  expect((await lessons('search', 'git stash')).stdout).toMatch(/^starter:git\/stash-untracked/);
}

test('from a git URL', async () => {
  const prefix = createTempDirectory();
  const install = (...flags) =>
    npm(prefix, 'install', '--global', ...flags, '--allow-git=root', '--prefix', prefix, url);
  expect(await install()).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Add --install-links'),
  });
  expect(await install('--install-links')).toMatchObject({
    status: 0,
  });
  await expectWorking(prefix);
});

test('from a tarball, as a command and as a typed library', async () => {
  const program = `import { LessonsError, search, type SearchResult, show, sync } from 'lessons';
await sync();
const results: SearchResult[] = await search('git stash', { limit: 1 });
// @ts-expect-error: a query is text
search(42).catch(() => {});
console.log(results[0]?.id, await show('nothing').catch((error) => error instanceof LessonsError && error.code));`;
  const app = createFixtureDirectory({ 'package.json': '{"type": "module"}', 'main.ts': program });
  const tarball = join(app, (await npm(app, 'pack', url)).stdout.trim().split('\n').at(-1));
  const prefix = createTempDirectory();
  await npm(app, 'install', '--global', '--prefix', prefix, tarball);
  await expectWorking(prefix);

  await npm(app, 'install', tarball);
  const types = ['--types', 'node', '--typeRoots', resolve('node_modules/@types')];
  execFileSync(
    resolve('node_modules/.bin/tsc'),
    ['--strict', '--module', 'nodenext', '--target', 'es2023', ...types, 'main.ts'],
    { cwd: app, encoding: 'utf8' },
  );
  expect((await runProgram(process.execPath, ['main.js'], { cwd: app, env: createUser().env })).stdout).toBe(
    'git/stash-untracked unknown-id\n',
  );
});
