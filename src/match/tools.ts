import type { Call, TouchedFile } from './observation.ts';

const TOOL_ALIASES = {
  shell: 'bash run_shell_command shell_command exec_command local_shell run_terminal_cmd powershell monitor',
  read: 'read_file read_many_files notebookread view',
  edit: 'multiedit notebookedit replace patch apply_patch morph edit_file',
  write: 'write_file save append create',
  browser: 'webfetch web_fetch websearch web_search google_web_search',
  grep: 'grep_search search_file_content',
  skill: 'activate_skill',
  subagent: 'agent task invoke_agent spawn_agent collaborationspawn_agent',
};

/** Returns the canonical name for a tool alias. An MCP tool becomes `server_tool`. */
export function normalizeToolName(alias: string): string {
  const name = alias.trim().toLowerCase();
  if (name.startsWith('mcp_')) return name.replace(/^mcp_+/, '').replaceAll('__', '_');
  return Object.entries(TOOL_ALIASES).find(([, aliases]) => aliases.split(' ').includes(name))?.[0] ?? name;
}

export function getToolForFile(call: Call, file: TouchedFile | undefined): string {
  return file?.created ? 'write' : normalizeToolName(call.tool);
}

export function listCallTools(call: Call): string[] {
  return call.files?.length ? call.files.map((file) => getToolForFile(call, file)) : [normalizeToolName(call.tool)];
}
