import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import type { Workspace } from '../../home/paths.ts';
import { listProjectHomes } from '../../home/projects.ts';
import * as policy from '../doctor/hook-policy.ts';
import { sendRequest } from '../doctor/json-rpc.ts';
import { readHostFile } from '../setup/host-file.ts';
import { SERVER_NAME } from '../setup/server-editor.ts';
import { getDirectory, getHooksFile, isLessonsHookKey } from './config.ts';

interface ListedHook {
  key: string;
  trustStatus: string;
  enabled?: boolean;
}

interface CodexSettings {
  allow_managed_hooks_only?: boolean;
  mcp_servers?: Record<string, { enabled?: boolean }>;
}

const REMEDY = 'Start `codex`, and approve the lessons hooks when it asks or under `/hooks`.';
const SYSTEM_DIRECTORY =
  process.platform === 'win32' ? policy.getSystemDirectory('', join('OpenAI', 'Codex')) : '/etc/codex';

export const hookPolicy: policy.HookPolicy = {
  listManagedFiles: () => [join(SYSTEM_DIRECTORY, 'hooks.json')],
  async listRestrictions(workspace) {
    const requirementsFile = join(SYSTEM_DIRECTORY, 'requirements.toml');
    const requirements = readSettings(requirementsFile);
    if (requirements.allow_managed_hooks_only)
      return [policy.createManagedOnlyRestriction('allow_managed_hooks_only', requirementsFile)];
    const configFile = join(getDirectory(), 'config.toml');
    const restrictions = await listApprovalRestrictions(workspace);
    const addServerRestriction = (cause: string, remedy: string): void => {
      restrictions.push({ levels: ['user'], message: `${cause} the MCP server, which handles the hooks.`, remedy });
    };
    if (readSettings(configFile).mcp_servers?.[SERVER_NAME]?.enabled === false)
      addServerRestriction(`${configFile} disables`, `Remove \`enabled = false\` from mcp_servers.${SERVER_NAME}.`);
    if (requirements.mcp_servers && !requirements.mcp_servers[SERVER_NAME])
      addServerRestriction(`${requirementsFile} does not allow`, 'Ask your administrator to add it to mcp_servers.');
    return restrictions;
  },
};

const readSettings = (file: string): CodexSettings =>
  readHostFile(file, (text) => parse(text, { integersAsBigInt: 'asNeeded' }));

async function listApprovalRestrictions(workspace: Workspace): Promise<policy.HookRestriction[]> {
  const allHooks = await listHooks(workspace.cwd);
  if (!allHooks)
    return [
      { levels: [], message: 'Could not ask `codex app-server` whether the hooks are approved.', remedy: REMEDY },
    ];
  const checkLevel = (level: policy.HookLevel, files: string[], remedy: string): policy.HookRestriction[] => {
    const hooks = allHooks.filter(({ key }) => files.some((file) => isLessonsHookKey(key, file)));
    if (hooks.length === 0)
      return [{ levels: [level], message: `Codex does not load the ${level}-level hooks.`, remedy }];
    const skipCount = hooks.filter(({ trustStatus, enabled }) => trustStatus !== 'trusted' || enabled === false).length;
    const message = `Codex skips ${skipCount} of ${hooks.length} ${level}-level hooks, which are not approved or are disabled.`;
    return skipCount > 0 ? [{ levels: [level], message, remedy: REMEDY }] : [];
  };
  const projectFiles = listProjectHomes(workspace).map(({ root }) => join(root, '.codex', 'hooks.json'));
  return [
    ...checkLevel('user', [getHooksFile()], 'Start `codex`, and fix the hooks.json error it reports.'),
    ...checkLevel('project', projectFiles, 'Start `codex` here, and trust the project.'),
  ];
}

/** Queries Codex, because only it computes the hash that an approval must match. */
async function listHooks(cwd: string): Promise<ListedHook[] | undefined> {
  // On Windows it is a batch file, which needs a shell.
  const server = spawn('codex', ['app-server'], {
    stdio: ['pipe', 'pipe', 'ignore'],
    shell: process.platform === 'win32',
  });
  const result = await sendRequest<{ data: { hooks: ListedHook[] }[] }>(
    server,
    { clientInfo: { name: 'lessons', version: '1' } },
    'initialized',
    { method: 'hooks/list', params: { cwds: [cwd] } },
  );
  return result?.data.flatMap(({ hooks }) => hooks);
}
