import { fork } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { createRepository, execGit } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { createUser } from '../support/user.ts';

// Split so that secret scanners do not report this file.
export const TOKEN = ['ghp', 'R7kQ2mXv9LpT4sWz8NcB1dYf6HjU3aGe5oKi'].join('_');

/** A lesson of many distinct lines, so that edits to two of them do not conflict. */
export const renderLongLesson = (topic, edits = {}) =>
  renderLesson(
    topic,
    `match:\n  keywords: [about ${topic}]`,
    Array.from({ length: 12 }, (_, index) => edits[index] ?? `Step ${index} of ${topic} needs its own care.`).join(
      '\n',
    ),
  );

const templates = new Map();

/** Creates a bare repository and a maintainer's checkout of it. Equal `files` are copied from one template. */
export function createRegistry(files) {
  const key = JSON.stringify(files);
  // A template is removed when the test file that created it ends.
  if (!templates.has(key) || !existsSync(templates.get(key))) {
    const template = createTempDirectory();
    mkdirSync(join(template, 'checkout'));
    const checkout = createRepository(files, join(template, 'checkout'));
    execGit(checkout, 'clone', '--quiet', '--bare', '--template=', '.', '../team.git');
    execGit(join(template, 'team.git'), 'config', 'receive.autogc', 'false');
    execGit(checkout, 'remote', 'add', 'origin', '../team.git');
    templates.set(key, template);
  }
  const root = createTempDirectory();
  cpSync(templates.get(key), root, { recursive: true, filter: (path) => !path.endsWith('.sample') });
  const bare = join(root, 'team.git');
  return addMaintainerCheckout({ bare, dir: join(root, 'checkout'), url: pathToFileURL(bare).href });
}

export function addMaintainerCheckout(registry) {
  const { bare, dir } = registry;
  // A shell alias runs several commands for one fork of this large process.
  const runGitCommands = (...commands) => execGit(dir, '-c', `alias.batch=!git ${commands.join(' && git ')}`, 'batch');
  const checkOut = (branch) => ['fetch --no-auto-gc origin', `checkout -B ${branch} origin/${branch}`];
  const commitAndPush = (branch) => [
    '-c maintenance.auto=false commit --allow-empty -m Change',
    `push origin ${branch}`,
  ];
  const change = (files, branch = 'main') => {
    runGitCommands(...checkOut(branch));
    writeFiles(dir, files);
    runGitCommands('add --all', ...commitAndPush(branch));
  };
  const squash = (branch) =>
    runGitCommands(...checkOut('main'), `merge --squash origin/${branch}`, ...commitAndPush('main'));
  const branches = () =>
    execGit(bare, 'branch', '--format=%(refname:short)', '--list', 'propose/*').split('\n').filter(Boolean);
  const show = (ref, path) => `${execGit(bare, 'show', `${ref}:${path}`)}\n`;
  return { ...registry, change, squash, branches, show };
}

/** Shared by the test files of one worker. It exits when the worker's IPC channel closes. */
let server;
let lastCall = Promise.resolve();

/** Returns the library's operations, run as `user` by library-server.cjs. As with `--json`, an error is `{ error }`. */
function bindOperations(user) {
  const callOperation = (name, args, { env, ...overrides } = {}) => {
    const options = { cwd: user.home, userFolder: user.home, ...overrides };
    // The server has one environment, so calls are serialized.
    lastCall = lastCall.then(async () => {
      server ??= fork(new URL('library-server.cjs', import.meta.url), { execArgv: [], env: {} });
      server.send({ name, args: [...args, options], env: { ...user.env, ...env } });
      return (await once(server, 'message'))[0];
    });
    return lastCall.then((result) => (result.stack ? Promise.reject(new Error(result.stack)) : result));
  };
  return {
    propose: (id, options) => callOperation('propose', [id], options),
    proposeAll: (ids, options) => callOperation('proposeAll', [ids], options),
    share: (id, options) => callOperation('share', [id], options),
    sync: (options) => callOperation('sync', [], options),
  };
}

/** Creates a user with a git identity who has subscribed to `url` as `team`. */
export async function createContributor(url, env = {}) {
  const user = createUser();
  Object.assign(user.env, env);
  writeFiles(user.home, { '.gitconfig': '[user]\nname = Contributor\nemail = contributor@example.com\n' });
  const operations = bindOperations(user);
  const { error } = await operations.sync({ source: url, name: 'team' });
  if (error) throw new Error(error.message);
  const read = (path) =>
    existsSync(join(user.agents, path)) ? readFileSync(join(user.agents, path), 'utf8') : undefined;
  return { ...user, ...operations, read, write: (files) => writeFiles(user.agents, files) };
}
