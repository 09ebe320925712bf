import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isInside, type Workspace } from '../../home/paths.ts';
import { listProjectHomes } from '../../home/projects.ts';
import * as policy from '../doctor/hook-policy.ts';
import { listSubdirectoryRestrictions } from '../doctor/hook-sources.ts';
import { findSetting } from '../doctor/settings-layers.ts';
import { readHostSetting } from '../setup/host-file.ts';
import { SERVER_NAME } from '../setup/server-editor.ts';
import { getSettingsFile, getStateFile } from './paths.ts';

type ProjectStates = Record<string, { hasTrustDialogAccepted?: boolean; disabledMcpServers?: string[] }>;

export const hookPolicy: policy.HookPolicy = {
  listManagedFiles,
  listSettingRestrictions,
  listRestrictions: (workspace) => [
    ...listSubdirectoryRestrictions(workspace, 'claude'),
    ...listStateWarnings(workspace.cwd),
  ],
};

function listManagedFiles(): string[] {
  const directory = policy.getSystemDirectory('claude-code', 'ClaudeCode', 'ProgramFiles');
  return [...policy.listDropInFiles(join(directory, 'managed-settings.d')), join(directory, 'managed-settings.json')];
}

/** Precedence is managed, local, project, user. Only managed settings can disable managed hooks. */
function listSettingRestrictions(workspace: Workspace): policy.HookRestriction[] {
  const { cwd } = workspace;
  const managedFiles = listManagedFiles();
  const gitRoot = listProjectHomes(workspace).find(({ root }) => existsSync(join(root, '.git')))?.root ?? cwd;
  const localFiles = [gitRoot, cwd].map((directory) => join(directory, '.claude', 'settings.local.json'));
  const files = [...managedFiles, ...localFiles, join(cwd, '.claude', 'settings.json'), getSettingsFile()];
  const restrictions: policy.HookRestriction[] = [];
  const disabled = findSetting<boolean>(files, 'disableAllHooks');
  if (disabled?.value === true) {
    const isManaged = managedFiles.includes(disabled.file);
    restrictions.push({
      levels: isManaged ? policy.ALL_LEVELS : policy.UNMANAGED_LEVELS,
      message: `disableAllHooks in ${disabled.file} disables the hooks.`,
      remedy: `${isManaged ? 'Ask your administrator to remove' : 'Remove'} disableAllHooks from ${disabled.file}.`,
    });
  }
  const managedOnly = findSetting<boolean>(managedFiles, 'allowManagedHooksOnly');
  if (managedOnly?.value === true)
    restrictions.push(policy.createManagedOnlyRestriction('allowManagedHooksOnly', managedOnly.file));
  return restrictions;
}

function listStateWarnings(cwd: string): policy.HookRestriction[] {
  const states = readHostSetting<ProjectStates>(getStateFile(), 'projects') ?? {};
  const projects = Object.entries(states).flatMap(([directory, state]) => (isInside(cwd, directory) ? [state] : []));
  const warnings: policy.HookRestriction[] = [];
  if (projects.some(({ disabledMcpServers }) => disabledMcpServers?.includes(SERVER_NAME))) {
    const message = 'The MCP server is disabled here, so each tool call starts Node for its hook.';
    warnings.push({ levels: [], message, remedy: 'Enable it under `/mcp`.' });
  }
  // An interactive session makes no call until its trust prompt is accepted.
  if (!projects.some(({ hasTrustDialogAccepted }) => hasTrustDialogAccepted)) {
    const message = 'This directory is not trusted yet, so hooks run here only under `claude -p`.';
    warnings.push({ levels: [], message, remedy: 'Start `claude` here, and accept its trust prompt.' });
  }
  return warnings;
}
