import { accessSync, constants, rmSync } from 'node:fs';
import { list, listSilencedGuards, stats } from '../../api/index.ts';
import { toFailure } from '../../format/errors.ts';
import { readBackgroundSync } from '../../home/background-sync.ts';
import { appendToLog, getSessionLogFile, listLogs } from '../../home/log-file.ts';
import { listHomes, resolveWorkspace, type Workspace } from '../../home/paths.ts';
import { listProjectHomes } from '../../home/projects.ts';
import { readSettings, readValidSettings } from '../../home/settings.ts';
import { isGuard, withAllLessons } from '../../library/guards/coverage.ts';
import { formatGuardError, listGuardErrors } from '../../library/guards/list-errors.ts';
import { listModifiedVendoredLessons } from '../../library/guards/vendored.ts';
import { describeUnmetLock, listUnmetLocks } from '../../library/lock-status.ts';
import { readProposals } from '../../propose/records.ts';
import { describeHeldChanges, HELD_REMEDY, listHeldChanges } from '../held-notice.ts';
import { listProjectHosts } from '../project/setup-project.ts';
import { HOST_NAMES, loadHosts } from '../registry.ts';
import { isHostInstalled } from '../setup/setup.ts';
import { type CheckResult, createOk, createProblem, createWarning } from './check.ts';
import { checkHost } from './check-host.ts';
import { listProbeCalls } from './probe-calls.ts';

/** `subject` is a host name, or `lessons`. */
type Check = CheckResult & { subject: string };

const NO_HOST_WARNING = createWarning(
  `Found none of ${HOST_NAMES.join(', ')}.`,
  'Install one, and run `lessons setup`. gptme needs no set-up.',
);

/** The other causes are the user's decisions about one guard, such as archiving it. */
const UNINTENDED_CAUSES = ['disabled', 'not-installed'];

/** Checks the library and each installed host, without changing their settings. */
export async function runDoctor(): Promise<Check[]> {
  const workspace = resolveWorkspace();
  const allHosts = await loadHosts();
  const installedHosts = allHosts.filter(isHostInstalled);
  // A machine without hosts, as in CI, can still check the repository's hooks.
  const projectHostNames = listProjectHomes(workspace).flatMap(listProjectHosts);
  const hosts =
    installedHosts.length > 0 ? installedHosts : allHosts.filter(({ name }) => projectHostNames.includes(name));
  let probeError: CheckResult | undefined;
  const guardCalls = await listProbeCalls(workspace).catch((error) => {
    probeError = createProblem(`The guards could not be probed: ${toFailure(error).message}`);
    return [];
  });
  // `checkLibrary` reports the guards that `enabled` silences.
  const probeCalls = readValidSettings(workspace).enabled ? guardCalls : [];
  const context = { workspace, allHosts, probeCalls, hasGuards: guardCalls.length > 0 };
  const checks = [
    await runChecks('lessons', async () =>
      (await checkLibrary(workspace)).concat(hosts.length > 0 ? [] : NO_HOST_WARNING),
    ),
    await runChecks('lessons', async () => [
      ...(await checkGuardsLoaded(workspace)),
      ...checkLogAccess(workspace),
      ...(probeError ? [probeError] : []),
    ]),
  ];
  // One host at a time, so that the probes do not slow each other past the hook timeout.
  for (const host of hosts) checks.push(await runChecks(host.name, () => checkHost(host, context)));
  return checks.flat();
}

async function runChecks(subject: string, check: () => Promise<CheckResult[]>): Promise<Check[]> {
  const results = await check().catch((error) => [createProblem(toFailure(error).message, toFailure(error).hint)]);
  return results.map((result) => ({ subject, ...result }));
}

async function checkLibrary(workspace: Workspace): Promise<CheckResult[]> {
  const { enabled, autoInclude } = readSettings(workspace);
  const fileWarnings: CheckResult[] = [];
  // `checkGuardsLoaded` reports these as problems.
  const guardErrors = await listGuardErrors(workspace).catch(() => []);
  const items = await list({
    onProblem: ({ file, message }) => {
      if (!guardErrors.some(({ error }) => error.file === file && error.message === message))
        fileWarnings.push(createWarning(`${file}: ${message}`, 'Correct the file.'));
    },
  });
  const onCorrupt = (file: string): void => {
    const remedy = 'Delete it. If the item has no pull request yet, propose it again.';
    fileWarnings.push(createWarning(`${file}, the record of a proposal, is damaged.`, remedy));
  };
  for (const home of listHomes(workspace)) readProposals(home, onCorrupt);
  const held = listHeldChanges(workspace.user);
  const syncErrors = readBackgroundSync(workspace.user)?.errors ?? [];
  return [
    items.length > 0
      ? createOk(`Items in the library: ${items.length}.`)
      : createWarning('The library is empty.', 'Run `lessons sync`.'),
    ...Object.entries({ enabled, autoInclude }).flatMap(([name, isEnabled]) =>
      isEnabled ? [] : createWarning(`The setting \`${name}\` is off.`, `See \`lessons config explain ${name}\`.`),
    ),
    ...(await listSilencedGuards()).map(({ message, remedy, ...silencedGuard }) => ({
      ...(UNINTENDED_CAUSES.includes(silencedGuard.cause) ? createProblem : createWarning)(message, remedy),
      silencedGuard,
    })),
    ...fileWarnings,
    ...(held.length > 0 ? [createWarning(describeHeldChanges(held), HELD_REMEDY)] : []),
    ...(await checkLocks(workspace)),
    ...syncErrors.map((error) => createWarning(`The last background sync failed: ${error}`, 'Run `lessons sync`.')),
    ...(await stats()).problems.map(({ id, rule, reason }) =>
      createWarning(`${id} skips ${rule}: ${reason}.`, 'Rewrite the pattern.'),
    ),
  ];
}

/** A lock does not record actions, so a version of a lesson that was never downloaded may be a guard. */
async function checkLocks(workspace: Workspace): Promise<CheckResult[]> {
  const locks = await listUnmetLocks(workspace);
  const modifiedIds = locks.some(({ error }) => error) ? [] : listModifiedVendoredLessons(workspace);
  const modified = modifiedIds.map((id) =>
    createProblem(
      `The file of ${id} differs from its locked version, which may be a guard.`,
      'Restore it from git, or run `lessons sync` and then `lessons diff`.',
    ),
  );
  if (locks.length === 0) return modified;
  const adviceDigests = await withAllLessons(
    workspace,
    (lessons) => new Set(lessons.filter(({ item }) => !isGuard(item)).map(({ item }) => item.digest)),
  );
  const unmet = locks.map((lock) => {
    const mayLackGuard =
      lock.error || lock.items.some(({ type, digest }) => type === 'lesson' && !adviceDigests.has(digest));
    const { message, remedy } = describeUnmetLock(lock);
    return (mayLackGuard ? createProblem : createWarning)(message, remedy);
  });
  return [...unmet, ...modified];
}

async function checkGuardsLoaded(workspace: Workspace): Promise<CheckResult[]> {
  // `checkLibrary` reports a library that cannot be loaded at all.
  return (await listGuardErrors(workspace).catch(() => [])).map((guardError) =>
    createProblem(`A guard could not be fully loaded: ${formatGuardError(guardError)}`, guardError.error.remedy),
  );
}

/** Reports a problem if a pause could not be recorded, and so would deny every repeat of its call. */
function checkLogAccess({ user }: Workspace): CheckResult[] {
  try {
    const probeFile = getSessionLogFile(user, 'doctor', String(process.pid));
    try {
      appendToLog(probeFile, {});
    } finally {
      rmSync(probeFile, { force: true });
    }
    for (const { file } of listLogs(user)) accessSync(file, constants.R_OK | constants.W_OK);
    return [];
  } catch (error) {
    const message = `Pauses cannot be recorded, so they deny every repeat: ${toFailure(error).message}`;
    return [createProblem(message, `Free disk space, and make ${user.state} writable.`)];
  }
}
