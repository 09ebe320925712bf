import { LessonsError } from '../../format/errors.ts';
import type { Host } from '../../hosts/host.ts';
import { type ProjectSetup, removeProjectSetup, setUpProject } from '../../hosts/project/setup-project.ts';
import { HOST_NAMES, loadHosts } from '../../hosts/registry.ts';
import { type HostSetup, isHostInstalled } from '../../hosts/setup/setup.ts';
import { removeUserSetup, setUpUser } from '../../hosts/setup/setup-user.ts';
import { defineCommand, EXIT, type ExitStatus } from '../command.ts';
import { declareFlag } from '../options.ts';
import type { Output } from '../output.ts';

export default defineCommand({
  argumentRange: [0, Infinity],
  options: {
    project: declareFlag("Write the repository's hook files and a pinned runtime, to be committed"),
    remove: declareFlag('Take the hooks and the MCP server out again'),
  },
  examples: [
    ['lessons setup', 'Every host that is installed'],
    ['lessons setup claude codex', `Only these, of ${HOST_NAMES.join(', ')}`],
    ['lessons setup --project', "Enforce this project's guards in every clone"],
  ],
  async run({ words, project, remove = false }, out) {
    const allHosts = await loadHosts();
    const namedHosts = words.filter((word) => word !== 'gptme' || project).map((word) => findHost(allHosts, word));
    const printHosts = (setups: HostSetup[]): void => {
      const reported = setups.filter(({ status }) => !remove || words.length > 0 || status !== 'unchanged');
      for (const setup of reported) printSetup(findHost(allHosts, setup.host), setup, remove, out);
      if (words.includes('gptme')) out.line('gptme reads ~/.agents itself, and needs no set-up.');
      else if (remove && reported.length === 0) out.line('No host was set up.');
      else if (setups.length === 0) out.line(`Found no host. To set one up anyway, name it: ${HOST_NAMES.join(', ')}.`);
    };
    if (project) {
      const setup = await (remove ? removeProjectSetup : setUpProject)(namedHosts.map(({ name }) => name));
      out.result(setup, () => {
        printHosts(setup.hosts);
        printProjectSetup(setup, out);
      });
      return getExitStatus(setup.hosts) || (setup.warnings.length > 0 ? EXIT.attention : EXIT.done);
    }
    const hosts = words.length > 0 ? namedHosts : allHosts.filter(isHostInstalled);
    if (remove) {
      const setups = await removeUserSetup(hosts, allHosts);
      out.result(setups, () => printHosts(setups));
      return getExitStatus(setups);
    }
    const setup = await setUpUser(hosts, allHosts);
    if (setup.hasLinkFailure) out.note('Run `lessons sync` to link the skills.');
    out.result(setup.hosts, () => {
      printHosts(setup.hosts);
      if (!setup.hasSynced) out.line('Run `lessons sync` to install lessons.');
      if (setup.isInNpxCache)
        out.line(['yellow', "This copy is in npx's cache, which may be cleared. Install it, and run setup again."]);
    });
    return getExitStatus(setup.hosts);
  },
});

function getExitStatus(setups: HostSetup[]): ExitStatus {
  const failureCount = setups.filter(({ error }) => error).length;
  return failureCount === 0 ? EXIT.done : failureCount === setups.length ? EXIT.failed : EXIT.attention;
}

function findHost(hosts: Host[], word: string): Host {
  const host = hosts.find(({ name }) => [name, `${name}-cli`, `${name}-code`].includes(word.toLowerCase()));
  if (host) return host;
  throw new LessonsError('usage', `There is no host "${word}"`, { hint: `Name one of ${HOST_NAMES.join(', ')}.` });
}

function printSetup(host: Host, { status, files, next, error }: HostSetup, remove: boolean, out: Output): void {
  const wording = remove
    ? { changed: 'removed', unchanged: 'was not set up' }
    : { changed: 'set up', unchanged: 'already set up' };
  out.line(['bold', `${host.title}: `], status === 'failed' ? ['red', error?.message ?? ''] : wording[status]);
  for (const file of files) out.line(['dim', `  ${file}`]);
  const advice = next ?? error?.hint;
  if (advice) out.line(`  ${advice}`);
}

function printProjectSetup({ hosts, runtime, warnings }: ProjectSetup, out: Output): void {
  if (runtime.status === 'changed') {
    out.line(['bold', 'Runtime: '], runtime.version ?? 'removed');
    out.line(['dim', `  ${runtime.directory}`]);
  } else if (runtime.version) out.line(['bold', 'Runtime: '], `${runtime.version}, unchanged`);
  if ([runtime, ...hosts].some(({ status }) => status === 'changed')) out.line('Commit these changes.');
  for (const warning of warnings) out.line(['yellow', warning]);
}
