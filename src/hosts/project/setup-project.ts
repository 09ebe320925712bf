// `setup --project`: the hosts' repository-level hook files, and the runtime that they start.
import { existsSync, readFileSync } from 'node:fs';
import { toFailure } from '../../format/errors.ts';
import { readValidConfig } from '../../home/config.ts';
import { requireProject } from '../../home/homes.ts';
import { type Home, resolveWorkspace } from '../../home/paths.ts';
import { tryStat } from '../../home/read-file.ts';
import { assertInProject } from '../../home/trust.ts';
import { assertGuardsPreserved, removeProjectLessons } from '../../library/guards/agent-check.ts';
import { tryRunGitSync } from '../../sources/git/subprocess.ts';
import type { ConfigEditor } from '../host.ts';
import { isBlankHostFile, readHostFile, replaceHostFile, writeHostFile } from '../setup/host-file.ts';
import type { Launcher } from '../setup/launcher.ts';
import type { HostSetup } from '../setup/setup.ts';
import { RUNTIME_DIRECTORY, RUNTIME_SCRIPT } from './command.ts';
import { createProjectEditor, PROJECT_HOOK_FILES } from './hook-files.ts';
import { type Originals, readOriginals, writeOriginals } from './originals.ts';
import * as runtime from './runtime-files.ts';

export interface ProjectSetup {
  hosts: HostSetup[];
  /** `version` is absent after the last host was removed. */
  runtime: { directory: string; version?: string; status: 'changed' | 'unchanged' };
  /** Why a clone would not enforce the project's guards. */
  warnings: string[];
}

const LAUNCHER: Launcher = ['node', RUNTIME_SCRIPT];
const HOST_NAMES = Object.keys(PROJECT_HOOK_FILES);

/** Without `hostNames`, updates the hosts that are set up, or sets up all: teammates and cloud agents may use any. */
export function setUpProject(hostNames: string[]): ProjectSetup {
  const project = requireProject(resolveWorkspace());
  runtime.assertRuntimeReplaceable(project);
  const names = [hostNames, listProjectHosts(project)].find(({ length }) => length > 0) ?? HOST_NAMES;
  const status = runtime.writeRuntime(project) ? 'changed' : 'unchanged';
  const hosts = editHookFiles(project, names, addHandlers);
  const directory = runtime.getRuntimeDirectory(project);
  const version = runtime.readRuntimeVersion(directory);
  return { hosts, runtime: { directory, version, status }, warnings: listWarnings(project, names) };
}

/** Removes the hooks of `hostNames`, or of every host, and then the runtime if no host uses it. */
export async function removeProjectSetup(hostNames: string[]): Promise<ProjectSetup> {
  const workspace = resolveWorkspace();
  const project = requireProject(workspace);
  const names = hostNames.length > 0 ? hostNames : HOST_NAMES;
  runtime.assertRuntimeReplaceable(project);
  if (listProjectHosts(project).some((name) => names.includes(name)))
    await assertGuardsPreserved(workspace, removeProjectLessons);
  const hosts = editHookFiles(project, names, removeHandlers);
  const status = listProjectHosts(project).length === 0 && runtime.deleteRuntime(project) ? 'changed' : 'unchanged';
  const directory = runtime.getRuntimeDirectory(project);
  return { hosts, runtime: { directory, version: runtime.readRuntimeVersion(directory), status }, warnings: [] };
}

/** Returns the hosts whose hook file in `project` starts the committed runtime. */
export function listProjectHosts(project: Home): string[] {
  return HOST_NAMES.filter((name) => referencesRuntime(createProjectEditor(name, project.root).file));
}

/** Also works on a file that cannot be parsed. */
const referencesRuntime = (file: string): boolean =>
  Boolean(tryStat(file)?.isFile()) && readFileSync(file, 'latin1').includes(RUNTIME_SCRIPT);

/** Returns true if the hook file of `hostName` in `project` has exactly the handlers that setup would write. */
export function isProjectHookFileCurrent(project: Home, hostName: string): boolean {
  const { file, add } = createProjectEditor(hostName, project.root);
  return readHostFile(file, (text) => isSameText(add(text, LAUNCHER), text));
}

/** A checkout may have converted the line endings. */
const isSameText = (a: string, b: string): boolean => a.replaceAll('\r\n', '\n') === b.replaceAll('\r\n', '\n');

/** Edits the hook file of `hostName`, and returns true if it changed. */
type HookFileEdit = (hostName: string, editor: ConfigEditor, originals: Originals) => boolean;

function editHookFiles(project: Home, hostNames: string[], edit: HookFileEdit): HostSetup[] {
  const originals = readOriginals(project);
  const setups = hostNames.map((host): HostSetup => {
    try {
      const editor = createProjectEditor(host, project.root);
      assertInProject(project, editor.file);
      if (!edit(host, editor, originals)) return { host, status: 'unchanged', files: [] };
      const next = edit === addHandlers ? PROJECT_HOOK_FILES[host]?.trustStep : undefined;
      return { host, status: 'changed', files: [editor.file], next };
    } catch (error) {
      return { host, status: 'failed', files: [], error: toFailure(error) };
    }
  });
  writeOriginals(project, originals);
  return setups;
}

const addHandlers: HookFileEdit = (hostName, { file, add, remove }, originals) => {
  const [original, edited] = readHostFile(file, (text) => [text, add(text, LAUNCHER)] as const);
  if (isSameText(edited, original)) return false;
  const removed = remove(edited);
  if (existsSync(file) && !original.includes(RUNTIME_SCRIPT) && (removed !== original || isBlankHostFile(removed)))
    originals[hostName] = { removed, original };
  replaceHostFile(file, edited);
  return true;
};

const removeHandlers: HookFileEdit = (hostName, { file, remove }, originals) => {
  if (!referencesRuntime(file)) return false;
  const [current, removed] = readHostFile(file, (text) => [text, remove(text)] as const);
  if (removed === current) return false;
  const saved = originals[hostName];
  if (saved && isSameText(saved.removed, removed)) replaceHostFile(file, saved.original);
  else writeHostFile(file, removed, []);
  delete originals[hostName];
  return true;
};

function listWarnings(project: Home, hostNames: string[]): string[] {
  const { registries = [], vendor } = readValidConfig(project);
  const paths = [
    ...hostNames.flatMap((name) => PROJECT_HOOK_FILES[name]?.path ?? []),
    RUNTIME_DIRECTORY,
    ...(vendor || registries.length === 0 ? ['.agents/lessons'] : []),
  ];
  const listIgnored = ['ls-files', '--others', '--ignored', '--exclude-standard', '--'];
  const ignoredPaths = paths.filter((path) =>
    tryRunGitSync([...listIgnored, path, ':!*/.DS_Store'], project.root)?.trim(),
  );
  return [
    ...(registries.length > 0 && !vendor
      ? ['A clone has none of the synced items. Run `lessons sync --project --vendor` to commit them.']
      : []),
    ...ignoredPaths.map(
      (path) => `git ignores files in ${path}, so a clone would lack them. Run \`git add --force ${path}\`.`,
    ),
  ];
}
