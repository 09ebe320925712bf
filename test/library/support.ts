import { createRequire } from 'node:module';
import { createFixtureDirectory } from '../support/files.ts';
import { createUser } from '../support/user.ts';

export const api = createRequire(import.meta.url)('../../dist/library.cjs');

/** Creates a user whose home contains `files`. Its operations call the bundled library in-process. */
export function createApiUser(files = {}) {
  const user = createUser(createFixtureDirectory(files));
  const addDefaults = (options) => ({ userFolder: user.home, cwd: user.home, ...options });
  return {
    ...user,
    list: (options) => api.list(addDefaults(options)),
    sync: (options) => api.sync(addDefaults(options)),
    refresh: (options) => api.refresh(addDefaults(options)),
    search: (query, options) => api.search(query, addDefaults(options)),
    recall: (query, options) => api.recall(query, addDefaults(options)),
    show: (id, options) => api.show(id, addDefaults(options)),
  };
}

/** Like `createApiUser(homeFiles)`, and subscribes to a directory of `registryFiles` as `team`. */
export async function createApiSubscriber(registryFiles, homeFiles) {
  const user = createApiUser(homeFiles);
  await user.sync({ source: createFixtureDirectory(registryFiles), name: 'team' });
  return user;
}
