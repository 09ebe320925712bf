import { readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { renderLongLesson } from '../contribute/support.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { createUser, runProgram } from '../support/user.ts';
import { installCondaProgram } from './support/conda.ts';

const [OLDEST, NEWEST] = ['2.31.0', '2.56.0'];
const IDENTITY = '[user]\nname = Contributor\nemail = contributor@example.com\n';
const GIT_3_DEFAULTS = `
[init]
defaultBranch = main
defaultObjectFormat = sha256
defaultRefFormat = reftable
[safe]
bareRepository = explicit
`;
const CUSTOM_GIT_CONFIG = `
[color]
ui = always
[column]
ui = always
[core]
abbrev = 12
autocrlf = true
quotePath = false
untrackedCache = true
[diff]
external = false
noprefix = true
renames = copies
[feature]
manyFiles = true
[fetch]
prune = true
pruneTags = true
writeCommitGraph = true
[format]
pretty = fuller
[log]
showSignature = true
decorate = full
[protocol]
version = 0
[push]
default = nothing
followTags = true
[status]
branch = true
showUntrackedFiles = no
[transfer]
fsckObjects = true
`;

/** A user of one version of git, with these settings. Each command of theirs must succeed. */
function createGitUser(version, settings) {
  const user = createUser();
  const program = installCondaProgram('git', version);
  user.env.PATH = dirname(program) + delimiter + user.env.PATH;
  writeFiles(user.home, { '.gitconfig': IDENTITY + settings });
  const expectSuccess = async (running) => {
    const { status, stdout, stderr } = await running;
    expect(status, stdout + stderr).toBe(0);
    return stdout;
  };
  return {
    ...user,
    git: (cwd, ...args) => expectSuccess(runProgram(program, args, { cwd, env: user.env })),
    json: async (command, ...args) => JSON.parse(await expectSuccess(user.lessons(command, '--json', ...args))),
  };
}

async function createEmptyRepository(isServed) {
  const bare = join(createTempDirectory(), 'team.git');
  execGit(dirname(bare), 'init', '--quiet', '--bare', '--object-format=sha1', '--initial-branch=main', bare);
  if (!isServed) return pathToFileURL(bare).href;
  execGit(bare, '--git-dir=.', 'config', 'http.receivepack', 'true');
  const server = await startGitServer({ root: dirname(bare) });
  onTestFinished(server.stop);
  return `${server.url}/team.git`;
}

describe.each([
  [OLDEST, 'its defaults', ''],
  [NEWEST, 'the defaults of git 3', GIT_3_DEFAULTS],
  [NEWEST, 'many personal settings', CUSTOM_GIT_CONFIG],
])('git %s with %s', (version, _, settings) => {
  test.each([
    ['a server', true],
    ['a shared drive', false],
  ])('takes a lesson from one teammate to another through %s', async (_, isServed) => {
    const url = await createEmptyRepository(isServed);
    const [maintainer, author] = [createGitUser(version, settings), createGitUser(version, settings)];
    const { dir } = await maintainer.json('init', 'team', '--tool', 'acme/lessons');
    const pushAndPublish = async () => {
      await maintainer.git(dir, 'push', 'origin', 'main:main');
      expect(await maintainer.json('publish', dir)).toMatchObject({ outcome: 'published' });
    };
    await maintainer.git(dir, 'add', '--all');
    await maintainer.git(dir, 'commit', '--message', 'Start');
    await maintainer.git(dir, 'remote', 'add', 'origin', url);
    await pushAndPublish();

    await author.json('sync', url);
    writeFiles(author.agents, { 'lessons/café.md': renderLongLesson('mine') });
    const { branch, patch } = await author.json('propose', 'café');
    expect(patch).toContain('\n+Step 0 of mine');
    writeFiles(author.agents, { 'lessons/café.md': renderLongLesson('mine', { 3: 'Revised.' }) });
    await author.json('propose', 'café');

    await maintainer.git(dir, 'pull', '--ff-only', 'origin', branch);
    expect(await maintainer.json('test', dir, '--base', 'origin/main')).toMatchObject({
      changes: [{ id: 'café', change: 'added' }],
    });
    await pushAndPublish();
    for (const user of [author, maintainer]) {
      await user.json('sync', url);
      const path = join(user.agents, 'lessons/team/café.md');
      expect(readFileSync(path, 'utf8')).toBe(renderLongLesson('mine', { 3: 'Revised.' }));
      expect(await user.json('match', '--prompt', 'about mine')).toMatchObject([{ id: 'café', path }]);
    }
  });
});
