// Variants of the shared helpers that run `sync` in this process, which saves a child process for each call.
import { parseArgs } from 'node:util';
import { syncRegistries } from '../../src/api/sync.ts';
import { getSyncExitStatus } from '../../src/cli/print-sync.ts';
import { toFailure } from '../../src/format/errors.ts';
import { createFixtureDirectory, writeFiles } from '../support/files.ts';
import { listChanges, readInstalledFiles } from '../support/team.ts';
import { createUser as createCliUser } from '../support/user.ts';

const SYNC_OPTIONS = Object.fromEntries([
  ...['name', 'updates'].map((name) => [name, { type: 'string' }]),
  ...['only', 'except', 'include'].map((name) => [name, { type: 'string', multiple: true }]),
  ...['project', 'update', 'frozen', 'offline', 'dry-run', 'unattended'].map((name) => [name, { type: 'boolean' }]),
]);

/** `runSync` and `json('sync', …)` call the API. `lessons`, and `json` for any other command, run the bundle. */
export function createUser(home = undefined) {
  const user = createCliUser(home);
  const runSync = async (...args) => {
    const { cwd = user.home } = typeof args.at(-1) === 'object' ? args.pop() : {};
    const { values, positionals } = parseArgs({ args, options: SYNC_OPTIONS, allowPositionals: true });
    const options = { ...values, source: positionals[0], dryRun: values['dry-run'], cwd, userFolder: user.home };
    const report = await syncRegistries(options);
    return { status: getSyncExitStatus(report), report };
  };
  const json = (command, ...args) =>
    command === 'sync'
      ? runSync(...args).then(
          ({ report }) => report,
          (error) => ({ error: toFailure(error) }),
        )
      : user.json(command, ...args);
  return { ...user, runSync, json };
}

export async function createSubscriber(files, { own = {}, args = [] } = {}) {
  const user = createUser(createFixtureDirectory(own));
  const upstream = createFixtureDirectory(files);
  const sync = async (...syncArgs) => {
    const { status, report } = await user.runSync(...syncArgs);
    return [status, ...listChanges(report)];
  };
  return {
    ...user,
    upstream,
    sync,
    first: await sync(upstream, '--name', 'team', ...args),
    change: (changedFiles) => writeFiles(upstream, changedFiles),
    edit: (changedFiles) => writeFiles(user.agents, changedFiles),
    installed: () => readInstalledFiles(user.agents),
  };
}
