// Determines whether a host enforces the guards of a workspace, by sending calls through its configured hooks.
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { getSessionLogFile } from '../../home/log-file.ts';
import type { Workspace } from '../../home/paths.ts';
import { tryStat } from '../../home/read-file.ts';
import { PROBE_CONVERSATION } from '../../hook/probe.ts';
import type { Host } from '../host.ts';
import { loadAdapter } from '../registry.ts';
import { isHostInstalled, mayBeConfigured, planSetup, readConfiguredLauncher } from '../setup/setup.ts';
import { decodeJson } from '../tool-call.ts';
import { type CheckResult, createOk, createProblem, createWarning } from './check.ts';
import type { HookRunner } from './hook-runners.ts';
import { findHookSources, findProjectSources, type HookSource } from './hook-sources.ts';
import type { ProbeCall } from './probe-calls.ts';

export interface HostCheckContext {
  workspace: Workspace;
  allHosts: Host[];
  /** Empty if no guard can be evaluated. */
  probeCalls: ProbeCall[];
  hasGuards: boolean;
}

export async function checkHost(host: Host, context: HostCheckContext): Promise<CheckResult[]> {
  const { workspace, allHosts, hasGuards } = context;
  const remedy = `Run \`lessons setup ${host.name}\`.`;
  const { callEventName } = await loadAdapter(host.name);
  const sources = [
    ...findHookSources(host, callEventName, 'managed', host.hookPolicy?.listManagedFiles?.() ?? [], workspace.cwd),
    ...findProjectSources(host, callEventName, workspace),
  ];
  const results: CheckResult[] = [];
  const launcher = readConfiguredLauncher(host);
  if (launcher) {
    // The first editor of each host is that of its hooks.
    const file = host.createEditors()[0]?.file ?? '';
    const [staleFile] = planSetup(host, launcher, allHosts).keys();
    if (spawnSync(launcher[0], [launcher[1], '--version'], { timeout: 20_000 }).status !== 0) {
      const error = `It is set to run ${launcher.join(' ')}, which does not start.`;
      sources.push({ level: 'user', file, runners: [], error, remedy });
    } else if (staleFile) {
      results.push(createProblem(`The lessons entries in ${staleFile} are missing or out of date.`, remedy));
    } else {
      results.push(createOk('Set up.'));
      sources.push(...findHookSources(host, callEventName, 'user', [file], workspace.cwd));
    }
  } else if (sources.length === 0) {
    // A user who has set up another host may have omitted this one on purpose.
    return [(allHosts.some(mayBeConfigured) ? createWarning : createProblem)('Not set up.', remedy)];
  }
  if (sources.length === 0) return results;

  const restrictions = [
    ...(host.hookPolicy?.listSettingRestrictions?.(workspace) ?? []),
    ...((isHostInstalled(host) && (await host.hookPolicy?.listRestrictions?.(workspace))) || []),
  ];
  const failures: { message: string; remedy: string }[] = restrictions.filter(({ levels }) =>
    sources.some(({ level, error }) => !error && levels.includes(level)),
  );
  let isEnforced = false;
  for (const source of sources) {
    if (!source.error && restrictions.some(({ levels }) => levels.includes(source.level))) continue;
    const { denials, errors } = await probeSource(host, source, context);
    results.push(...denials.map(createOk));
    failures.push(...errors.map((message) => ({ message, remedy: source.remedy })));
    isEnforced ||= errors.length === 0;
  }
  // One working level is enough, because each evaluates all guards.
  const createFailure = hasGuards && !isEnforced ? createProblem : createWarning;
  return [
    ...results,
    ...failures.map((failure) => createFailure(failure.message, failure.remedy)),
    ...restrictions.flatMap((notice) => (notice.levels.length > 0 ? [] : createWarning(notice.message, notice.remedy))),
  ];
}

/** Returns one message for each runner of `source`. */
async function probeSource(
  host: Host,
  source: HookSource,
  { workspace, probeCalls }: HostCheckContext,
): Promise<{ denials: string[]; errors: string[] }> {
  if (source.error) return { denials: [], errors: [source.error] };
  const messages = { denials: [] as string[], errors: [] as string[] };
  if (probeCalls.length === 0) return messages;
  for (const runner of source.runners) {
    const subject = `The ${source.level}-level hook (${runner.kind}) in ${source.file}`;
    const allowedCalls: ProbeCall[] = [];
    for (const call of probeCalls) if (!(await isDenied(host, runner, call, workspace))) allowedCalls.push(call);
    if (allowedCalls.length === 0) messages.denials.push(`${subject} denied ${describeCalls(probeCalls)}.`);
    else messages.errors.push(`${subject} did not deny ${describeCalls(allowedCalls)}.`);
  }
  return messages;
}

const describeCalls = (calls: ProbeCall[]): string =>
  calls.map(({ guardId }) => (guardId ? `a test call for ${guardId}` : 'an unreadable test call')).join(' and ');

async function isDenied(host: Host, runner: HookRunner, call: ProbeCall, workspace: Workspace): Promise<boolean> {
  const { callEventName } = await loadAdapter(host.name);
  const payload = { hook_event_name: callEventName, session_id: PROBE_CONVERSATION, cwd: workspace.cwd };
  const output = await runner.run({ ...payload, ...call.fields });
  // A hook that runs an earlier release logs the probe.
  const logFile = getSessionLogFile(workspace.user, host.name, PROBE_CONVERSATION);
  if (tryStat(logFile)) rmSync(logFile);
  const { hookSpecificOutput, ...response } = decodeJson<Record<string, object>>(output) ?? {};
  const decisions = Object.values<unknown>({ ...response, ...hookSpecificOutput });
  // A hook that cannot evaluate the guards also denies, but quotes no lesson.
  const quotesGuard = !call.guardId || output.includes('[lessons:from]');
  return quotesGuard && decisions.some((value) => value === 'deny' || value === 'ask');
}
