import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parseTar } from 'nanotar';
import { expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { init } from '../../src/api/index.ts';
import { toFailure } from '../../src/format/errors.ts';
import { findOrigin } from '../../src/publish/init/record-origin.ts';
import { parseToolSpec } from '../../src/publish/init/tool-source.ts';
import { createFixtureDirectory, createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { createUser, LESSONS, runProgram } from '../support/user.ts';

const TOOL = ['--tool', 'https://example.com/acme/lessons.git#v1'];
const CI_FILES = ['.github/workflows/registry.yml', '.gitea/workflows/registry.yml', '.gitlab-ci.yml'];

test('a new registry passes its own checks, and its pull requests get no secrets and no write access', async () => {
  const user = createUser();
  expect((await user.lessons('init', 'team', ...TOOL)).status).toBe(0);
  const cwd = join(user.home, 'team');
  expect(await user.json('validate', { cwd })).toEqual({ items: 2, diagnostics: [] });
  expect(await user.json('test', { cwd })).toMatchObject({ examples: 4, failures: [] });
  expect(execGit(cwd, 'branch', '--show-current')).toBe('main');

  const files = readFiles(cwd);
  for (const path of CI_FILES) {
    expect(files[path]).toContain("TOOL_SOURCE: 'git+https://example.com/acme/lessons.git#v1'");
    expect(files[path]).toContain('npm pack --allow-git=all --allow-remote=all');
    expect(files[path]).not.toMatch(/pages|--site|secrets\.|pull_request_target/);
  }
  const { permissions, jobs } = parse(files[CI_FILES[0]]);
  expect([permissions, jobs.check.permissions]).toEqual([{ contents: 'read' }, undefined]);
  expect(jobs.check.steps[0].with['persist-credentials']).toBe(false);
});

test.skipIf(process.platform === 'win32')(
  'GitLab publishes to the project, also on a server below a path',
  async () => {
    const cwd = createTempDirectory();
    await init({ tool: TOOL[1], cwd });
    const { script } = parse(readFiles(cwd)['.gitlab-ci.yml']).publish;
    const env = { CI_SERVER_PROTOCOL: 'https', CI_PROJECT_URL: 'https://example.com:8443/git/a/b', PUBLISH_TOKEN: 't' };
    const { stdout } = await runProgram('/bin/sh', ['-c', ['lessons() { echo "$@"; }', ...script].join('\n')], { env });
    expect(stdout).toBe('publish --remote https://gitlab-ci-token:t@example.com:8443/git/a/b.git\n');
  },
);

test('a copy that knows no source puts itself in the registry, for CI to install', async () => {
  const [user, copy] = [createUser(), createTempDirectory()];
  for (const name of ['dist', 'package.json', 'LICENSE'])
    cpSync(join(LESSONS, '../..', name), join(copy, name), { recursive: true });
  writeFiles(copy, { 'dist/origin.txt': '' });
  const options = { cwd: createTempDirectory(), env: user.env };
  expect((await runProgram(process.execPath, [join(copy, 'dist/lessons.cjs'), 'init'], options)).status).toBe(0);

  const { TOOL_SOURCE } = parse(readFiles(options.cwd)[CI_FILES[0]]).env;
  const entries = parseTar(new Uint8Array(gunzipSync(readFileSync(join(options.cwd, TOOL_SOURCE)))));
  const unpacked = createFixtureDirectory(
    Object.fromEntries(entries.map(({ name, data }) => [name, Buffer.from(data ?? [])])),
  );
  const checked = await runProgram(process.execPath, [join(unpacked, 'package/dist/lessons.cjs'), 'validate'], options);
  expect(checked.stdout).toBe('2 items: 0 errors, 0 warnings\n');
});

test('--site adds Pages', async () => {
  const cwd = createTempDirectory();
  await createUser().lessons('init', '--site', ...TOOL, { cwd });
  const { permissions, steps } = parse(readFiles(cwd)[CI_FILES[0]]).jobs.site;
  expect(permissions.pages).toBe('write');
  // Or a slow run puts an older site over a newer one.
  expect(steps[0].with.ref).toMatch(/^\$\{\{ github\.ref \}\}$/);
  // Or .well-known is left out.
  expect(steps.find(({ uses }) => uses?.includes('upload-pages')).with['include-hidden-files']).toBe(true);
  expect(parse(readFiles(cwd)['.gitlab-ci.yml']).pages.script).toEqual([
    'lessons build --site --out public --edit-url "$CI_PROJECT_URL/-/edit/$CI_DEFAULT_BRANCH"',
  ]);
});

test('files and items that exist stay as they are, and still count', async () => {
  const before = { 'lessons/a.md': renderLesson('A'), 'CONTRIBUTING.md': 'Ours', '.gitlab-ci.yml': 'ours: 1' };
  const cwd = createFixtureDirectory(before);
  const { created, warnings } = await createUser().json('init', '--forge', 'gitlab', ...TOOL, { cwd });
  expect(readFiles(cwd)).toMatchObject(before);
  expect(created.filter((path) => /^(registry|\.github|\.gitea)/.test(path))).toEqual([]);
  expect(warnings).toEqual([expect.stringContaining('.gitlab-ci.yml')]);
});

test.each([
  ['acme/lessons#v1', 'github:acme/lessons#v1'],
  ['https://example.com/lessons.tgz', 'https://example.com/lessons.tgz'],
  ['git@example.com:acme/lessons.git', 'git+ssh://git@example.com:acme/lessons.git'],
  ['tools/lessons.tgz', './tools/lessons.tgz'],
  ['@acme/lessons@1.0.0', '@acme/lessons@1.0.0'],
])('--tool %s is given to npm as %s', (rawSpec, spec) => expect(parseToolSpec(rawSpec)).toBe(spec));

test.each([
  'lessons',
  'lessons@latest',
  'https://token@example.com/a.git',
  '/tmp/lessons.tgz',
  'file:///srv/a.git',
  "a/b'c",
  './missing.tgz',
])('--tool %s is refused, and nothing is written', async (rawSpec) => {
  const cwd = createTempDirectory();
  const error = await init({ tool: rawSpec, cwd }).catch(toFailure);
  expect(['usage', 'not-found']).toContain(error.code);
  expect([JSON.stringify(error).includes('token@'), readFiles(cwd)]).toEqual([false, {}]);
});

test('a build records its source without credentials, and only if CI can fetch that commit', () => {
  vi.stubEnv('_PACOTE_NO_PREPARE_', undefined);
  const dir = createRepository({ 'a.txt': 'a' });
  const head = execGit(dir, 'rev-parse', 'HEAD');
  execGit(dir, 'update-ref', 'refs/remotes/origin/main', head);
  const findOriginFor = (url) => {
    execGit(dir, 'config', 'remote.origin.url', url);
    return findOrigin(dir);
  };
  expect(['/srv/lessons.git', 'http://127.0.0.1/a.git', 'git@example.com:a/b.git'].map(findOriginFor)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(findOriginFor('git@github.com:acme/lessons.git')).toBe(`git+https://github.com/acme/lessons.git#${head}`);
  expect(findOriginFor('https://sam:password@example.com/a.git')).toBe(`git+https://example.com/a.git#${head}`);
  commitFiles(dir);
  expect(findOrigin(dir)).toBeUndefined();
});

test("npm's second build of a git package knows what it told the first", () => {
  const dir = createTempDirectory();
  vi.stubEnv('_PACOTE_NO_PREPARE_', 'git+ssh://git@github.com/acme/lessons.git#abc123');
  findOrigin(dir);
  vi.unstubAllEnvs();
  expect(findOrigin(dir)).toBe('git+https://github.com/acme/lessons.git#abc123');
});
