// Finds the lessons hooks that are configured for a host at each level.
import type { Home, Workspace } from '../../home/paths.ts';
import { listProjectHomes, listProjects } from '../../home/projects.ts';
import type { Host } from '../host.ts';
import { RUNTIME_DIRECTORY } from '../project/command.ts';
import { createProjectEditor } from '../project/hook-files.ts';
import { isRuntimeCurrent } from '../project/runtime-files.ts';
import { isProjectHookFileCurrent, listProjectHosts } from '../project/setup-project.ts';
import { readHostFile } from '../setup/host-file.ts';
import type { HookLevel, HookRestriction } from './hook-policy.ts';
import { createHandlerRunners, createPluginRunner, type HookRunner, listHandlers } from './hook-runners.ts';

export interface HookSource {
  level: HookLevel;
  file: string;
  runners: HookRunner[];
  /** Why the hook cannot be run. */
  error?: string;
  /** The fix for `error`, and for a hook that does not deny. */
  remedy: string;
}

const isPluginFile = (file: string): boolean => file.endsWith('.js');

/** Returns the hooks in `files`, which belong to the user or to an administrator. */
export function findHookSources(
  host: Host,
  callEventName: string,
  level: HookLevel,
  files: string[],
  cwd: string,
): HookSource[] {
  const serverFiles = host.createEditors().flatMap(({ file, parseLauncher }) => (parseLauncher ? file : []));
  const remedy = level === 'user' ? `Run \`lessons setup ${host.name}\`.` : 'Ask your administrator to correct it.';
  return files.flatMap((file) => {
    if (isPluginFile(file)) return [{ level, file, runners: [createPluginRunner(file, cwd)], remedy }];
    const handlers = readHostFile(file, (text) => listHandlers(text, callEventName));
    const runners = createHandlerRunners(handlers, cwd, serverFiles);
    return runners.length > 0 ? [{ level, file, runners, remedy, ...checkMatchers(file, callEventName) }] : [];
  });
}

/** A probe bypasses the host's tool matcher, which setup never writes. */
function checkMatchers(file: string, callEventName: string): Partial<HookSource> {
  const handlers = readHostFile(file, (text) => listHandlers(text, callEventName));
  if (handlers.every(({ matcher }) => ['', '*', '.*'].includes(matcher ?? ''))) return {};
  return { error: `A matcher in ${file} limits the hook to some tools.`, remedy: 'Remove the matcher.' };
}

const findHookProject = (workspace: Workspace, hostName: string): Home | undefined =>
  listProjectHomes(workspace).find((home) => listProjectHosts(home).includes(hostName));

/** False for the main checkout of a worktree, and for the repository that encloses a submodule. */
function isInWorkingTree(project: Home, workspace: Workspace): boolean {
  const projects = listProjects(workspace);
  return projects.some(({ home, git }) => home === project && git?.gitDirectory === projects[0]?.git?.gitDirectory);
}

/** A repository's files are untrusted, so its hook has runners only if it and its runtime are what setup writes. */
export function findProjectSources(host: Host, callEventName: string, workspace: Workspace): HookSource[] {
  const project = findHookProject(workspace, host.name);
  if (!project) return [];
  const { file, add } = createProjectEditor(host.name, project.root);
  const remedy = 'Run `lessons setup --project`, and commit the result.';
  const source: HookSource = { level: 'project', file, runners: [], remedy };
  if (!isInWorkingTree(project, workspace)) {
    const error = `${file} is in another working tree, so a host that starts here does not run it.`;
    return [{ ...source, error, remedy: `Run \`lessons setup ${host.name}\`, or \`lessons setup --project\` here.` }];
  }
  const changedPath = isProjectHookFileCurrent(project, host.name)
    ? !isRuntimeCurrent(project) && RUNTIME_DIRECTORY
    : file;
  if (changedPath)
    return [
      { ...source, error: `${changedPath} differs from what this version of lessons writes, so it was not run.` },
    ];
  if (isPluginFile(file)) return [{ ...source, runners: [createPluginRunner(file, project.root)] }];
  // The commands come from the generated text, so that nothing else in the file can run.
  const runners = createHandlerRunners(listHandlers(add('', ['', '']), callEventName), project.root, []);
  return [
    { ...source, runners, remedy: 'It needs Node 20.19 or later on PATH.', ...checkMatchers(file, callEventName) },
  ];
}

/** For a host that reads a repository's settings only from the directory in which it starts. */
export function listSubdirectoryRestrictions(workspace: Workspace, hostName: string): HookRestriction[] {
  const project = findHookProject(workspace, hostName);
  if (!project || project.root === workspace.cwd) return [];
  const message = "Started in a subdirectory, it does not load the repository's hooks.";
  const remedy = `Start it in ${project.root}, or run \`lessons setup ${hostName}\`.`;
  return [{ levels: ['project'], message, remedy }];
}
