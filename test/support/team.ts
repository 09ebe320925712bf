import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { createFixtureDirectory, readFiles, writeFiles } from './files.ts';
import { createUser } from './user.ts';

/** Returns the changes of a sync report as lines such as `added team:git/a`. */
export const listChanges = (report) =>
  report.homes
    .flatMap(({ changes }) => changes.map(({ action, registry, id }) => `${action} ${registry}:${id}`))
    .sort();

/** Returns the lessons and skills of a home as a map of path to content. */
export function readInstalledFiles(agents, encoding = 'utf8') {
  const entries = ['lessons', 'skills'].flatMap((root) =>
    Object.entries(readFiles(join(agents, root), encoding)).map(([path, content]) => [`${root}/${path}`, content]),
  );
  return Object.fromEntries(entries);
}

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

/** Creates a user who has synced a directory as the registry `team`. `sync` returns the exit status and the changes. */
export async function createSubscriber(files, { own = {}, args = [] } = {}) {
  const user = createUser();
  const upstream = createFixtureDirectory(files);
  writeFiles(user.home, own);
  const sync = async (...words) => {
    const { status, stdout } = await user.lessons('sync', '--json', ...words);
    expect(stdout).toContain('"homes"');
    return [status, ...listChanges(JSON.parse(stdout))];
  };
  return {
    ...user,
    upstream,
    sync,
    first: await sync(upstream, '--name', 'team', ...args),
    change: (changed) => writeFiles(upstream, changed),
    edit: (changed) => writeFiles(user.agents, changed),
    installed: () => readInstalledFiles(user.agents),
  };
}
