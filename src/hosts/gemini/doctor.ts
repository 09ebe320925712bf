import { dirname, join } from 'node:path';
import { getHostConfigDirectory } from '../../home/host-directories.ts';
import { isInside, resolveRealPath, type Workspace } from '../../home/paths.ts';
import { ALL_LEVELS, getSystemDirectory, type HookPolicy, type HookRestriction } from '../doctor/hook-policy.ts';
import { listSubdirectoryRestrictions } from '../doctor/hook-sources.ts';
import { findSetting } from '../doctor/settings-layers.ts';
import { readHostSetting } from '../setup/host-file.ts';
import { SERVER_NAME } from '../setup/server-editor.ts';

export const getDirectory = (): string => getHostConfigDirectory('gemini');
export const getSettingsFile = (): string => join(getDirectory(), 'settings.json');

const getSystemFile = (): string =>
  process.env.GEMINI_CLI_SYSTEM_SETTINGS_PATH ||
  join(getSystemDirectory('gemini-cli', process.platform === 'win32' ? 'gemini-cli' : 'GeminiCli'), 'settings.json');
const getDefaultsFile = (): string =>
  process.env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(getSystemFile()), 'system-defaults.json');

export const hookPolicy: HookPolicy = {
  listManagedFiles: () => [getSystemFile(), getDefaultsFile()],
  listSettingRestrictions,
  listRestrictions,
};

function listSettingRestrictions({ cwd }: Workspace): HookRestriction[] {
  const files = [getSystemFile(), join(cwd, '.gemini', 'settings.json'), getSettingsFile(), getDefaultsFile()];
  const restrictions: HookRestriction[] = [];
  const addDisabled = (levels: HookRestriction['levels'], file: string): void => {
    restrictions.push({ levels, message: 'The hooks are disabled.', remedy: `See hooksConfig in ${file}.` });
  };
  const enabled = findSetting<boolean>(files, 'hooksConfig', 'enabled');
  if (enabled?.value === false) addDisabled(ALL_LEVELS, enabled.file);
  // The lists of all files are merged.
  for (const file of files) {
    const names = [readHostSetting<string[]>(file, 'hooksConfig', 'disabled')].flat();
    if (names.includes(SERVER_NAME)) addDisabled(['managed', 'user'], file);
    if (names.includes('lessons-project')) addDisabled(['project'], file);
  }
  return restrictions;
}

function listRestrictions(workspace: Workspace): HookRestriction[] {
  const restrictions: HookRestriction[] = [];
  if (!isTrusted(workspace.cwd)) {
    const message = 'This directory is not trusted, so no hook runs here.';
    restrictions.push({ levels: ALL_LEVELS, message, remedy: 'Start `gemini` here, and run `/permissions`.' });
  }
  return [...restrictions, ...listSubdirectoryRestrictions(workspace, 'gemini')];
}

/** The longest trust rule that contains `cwd` takes precedence. */
function isTrusted(cwd: string): boolean {
  const files = [getSystemFile(), getSettingsFile(), getDefaultsFile()];
  if (findSetting(files, 'security', 'folderTrust', 'enabled')?.value === false) return true;
  if (process.env.GEMINI_CLI_TRUST_WORKSPACE === 'true') return true;
  const file = process.env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(getDirectory(), 'trustedFolders.json');
  const [rule] = Object.entries(readHostSetting<Record<string, string>>(file) ?? {})
    .filter(([path, level]) => isInside(cwd, resolveRealPath(level === 'TRUST_PARENT' ? dirname(path) : path)))
    .sort(([a], [b]) => b.length - a.length);
  return rule !== undefined && rule[1] !== 'DO_NOT_TRUST';
}
