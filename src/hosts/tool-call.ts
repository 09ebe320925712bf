import type { Call, TouchedFile } from '../match/observation.ts';
import { normalizeToolName } from '../match/tools.ts';

export interface ToolCallFields {
  tool_name?: string;
  tool_input?: unknown;
  /** Set by `recoverCallPayload`: why the message could not be parsed. */
  message_error?: string;
}

type ToolInput = Record<string, unknown>;

/** Parses `value` if it is a string, because Claude Code's MCP hooks pass objects as JSON text. Undefined if invalid. */
export function decodeJson<T>(value: unknown): T | undefined {
  try {
    return (typeof value === 'string' ? JSON.parse(value) : value) ?? undefined;
  } catch {
    return undefined;
  }
}

function findString(input: ToolInput, ...names: string[]): string | undefined {
  return names.map((name) => input[name]).find((value) => typeof value === 'string');
}

export function parseToolCall({ tool_name: tool = '', tool_input }: ToolCallFields): Call {
  const input = decodeJson<ToolInput>(tool_input) ?? {};
  if (tool === 'apply_patch') {
    return { kind: 'call', tool, files: parsePatchFiles(findString(input, 'command', 'patchText') ?? '') };
  }
  if (normalizeToolName(tool) === 'shell') {
    const workdir = findString(input, 'workdir', 'dir_path', 'directory');
    return { kind: 'call', tool, command: findString(input, 'command'), workdir };
  }
  if (tool === 'read_many_files' && Array.isArray(input.include)) {
    const paths = input.include.filter((path) => typeof path === 'string');
    return { kind: 'call', tool, files: paths.map((path) => ({ path })) };
  }
  const path = findString(input, 'file_path', 'filePath', 'notebook_path');
  return { kind: 'call', tool, files: path === undefined ? [] : [{ path, content: getWrittenText(input) }] };
}

/** Returns the name of the skill that this call loads. Text that is not a skill's name must not reach the session log. */
export function getSkillName({ tool_name = '', tool_input }: ToolCallFields): string | undefined {
  if (!['skill', 'activate_skill'].includes(tool_name.toLowerCase())) return undefined;
  const name = findString(decodeJson<ToolInput>(tool_input) ?? {}, 'skill', 'name');
  return name && /^[\w.-]{1,64}$/.test(name) ? name : undefined;
}

/** Returns why `parseToolCall` cannot read the command or the file of this call, if so. */
export function getInputError({ tool_name = '', tool_input, message_error }: ToolCallFields): string | undefined {
  if (message_error) return message_error;
  const tool = normalizeToolName(tool_name);
  if (!['shell', 'write', 'edit'].includes(tool)) return undefined;
  const input = decodeJson<ToolInput>(tool_input);
  if (typeof input !== 'object') return 'tool_input is not a JSON object';
  return tool === 'shell' && typeof (input.command ?? '') !== 'string'
    ? 'tool_input.command is not a string'
    : undefined;
}

function getWrittenText(input: ToolInput): string | undefined {
  if (Array.isArray(input.edits)) return input.edits.filter(Boolean).map(getWrittenText).join('\n');
  return findString(input, 'content', 'new_string', 'newString', 'new_source');
}

/** Returns each file that `patch` names, with its added lines as `content`. */
function parsePatchFiles(patch: string): TouchedFile[] {
  const files: TouchedFile[] = [];
  for (const line of patch.split(/\r?\n/)) {
    const [, verb, path] = /^\s*\*\*\* (Add File|Update File|Delete File|Move to): (.+)/.exec(line) ?? [];
    const file = files.at(-1);
    if (path) files.push({ path: path.trim(), created: verb === 'Add File' });
    else if (file && line.startsWith('+')) file.content = `${file.content ?? ''}${line.slice(1)}\n`;
  }
  return files;
}
