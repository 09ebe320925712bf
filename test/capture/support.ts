import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createFixtureDirectory } from '../support/files.ts';

export const readTextFile = (file) => readFileSync(file, 'utf8');
export const toJsonLines = (lines) => lines.map((createLine) => `${JSON.stringify(createLine)}\n`).join('');
export const createProject = (name, files = {}) =>
  join(
    createFixtureDirectory({
      [`${name}/.git/HEAD`]: '',
      ...Object.fromEntries(Object.entries(files).map(([path, text]) => [`${name}/${path}`, text])),
    }),
    name,
  );
export const TOKEN = `ghp_${'aB3dE6gH9jK2'.repeat(3)}`;

export const renderLessonBlock = ({
  trigger = 'frob sync',
  problem = 'frob sync hangs without a terminal',
  solution = 'Run frob sync --batch',
} = {}) =>
  `Found it.\n\n#lesson\ntool: Bash\ntrigger: ${trigger}\nproblem: ${problem}\nsolution: ${solution}\ntags: tool:frob, severity:hang\n#/lesson`;

export const createSuccessfulCall = (command, output = '') => ({ command, output, failed: false });
export const createFailedCall = (command, output) => ({ command, output, failed: true });

let callCount = 0;

/** Each host's log of these steps: `{user}`, `{agent}`, `{injected}`, `{shown}` by a file tool, `{edit}`, or a shell call. */
export const LOGS = {
  claude(steps, { id = 'one', cwd } = {}) {
    const createLine = (type, content, fields = {}) => ({
      type,
      message: { role: type, content },
      sessionId: id,
      cwd,
      ...fields,
    });
    const call = (name, input, content, is_error) => [
      createLine('assistant', [{ type: 'tool_use', id: `t${++callCount}`, name, input }]),
      createLine('user', [{ type: 'tool_result', tool_use_id: `t${callCount}`, content, is_error }]),
    ];
    return steps.flatMap(({ user, agent, injected, shown, edit, command, output, failed }) => {
      if (user) return createLine('user', user);
      if (agent) return createLine('assistant', [{ type: 'text', text: agent }]);
      if (injected)
        return [
          { type: 'attachment', attachment: { type: 'hook_additional_context', content: [injected] } },
          createLine('user', injected, { isMeta: true }),
        ];
      if (shown || edit) return call(shown ? 'Read' : 'Edit', {}, shown ?? 'done');
      return call('Bash', { command }, failed ? `Exit code 1\n${output}` : output, failed);
    });
  },
  codex(steps, { id = 'one', cwd } = {}) {
    const createItem = (type, fields) => ({
      type: 'event_msg',
      payload: { type: 'item_completed', item: { type, ...fields } },
    });
    const lines = steps.map(({ user, agent, injected, shown, edit, command, output, failed }) => {
      if (user || agent)
        return createItem(user ? 'UserMessage' : 'AgentMessage', { content: [{ text: user ?? agent }] });
      if (injected)
        return {
          type: 'response_item',
          payload: { type: 'message', role: 'developer', content: [{ text: injected }] },
        };
      if (shown || edit)
        return createItem(shown ? 'McpToolCall' : 'FileChange', { result: { content: [{ text: shown }] } });
      return createItem('CommandExecution', {
        command: ['/bin/bash', '-lc', command],
        aggregated_output: output,
        exit_code: Number(failed),
        status: failed ? 'failed' : 'completed',
      });
    });
    return [{ type: 'session_meta', payload: { id, cwd, source: 'exec' } }, ...lines];
  },
  gemini(steps, { id = 'one' } = {}) {
    const lines = steps.flatMap(({ user, agent, injected, shown, edit, command, output, failed }) => {
      const message = { id: `m${++callCount}`, type: 'gemini', content: agent ?? '' };
      if (user || injected)
        return { ...message, type: 'user', content: [{ text: user ?? `<hook_context>${injected}</hook_context>` }] };
      if (agent) return [message, message];
      const text =
        shown ??
        `<untrusted_context>\nOutput: ${output}${failed ? '\nExit Code: 1' : ''}\nProcess Group PGID: 7\n</untrusted_context>`;
      const call = {
        id: `c${callCount}`,
        name: shown ? 'read_file' : edit ? 'replace' : 'run_shell_command',
        args: { command },
      };
      const result = [{ functionResponse: { response: { output: text } } }];
      return [
        { ...message, toolCalls: [{ ...call, status: 'scheduled' }] },
        { ...message, toolCalls: [{ ...call, status: 'success', result }] },
      ];
    });
    return [{ sessionId: id, projectHash: 'abc', kind: 'main' }, ...lines];
  },
};

/** The files that a host leaves in the home directory for one conversation. */
export function renderConversationFiles(steps, { host = 'claude', id = 'one', cwd } = {}) {
  const log = toJsonLines(LOGS[host](steps, { id, cwd }));
  if (host === 'claude') return { [`.claude/projects/app/${id}.jsonl`]: log };
  if (host === 'codex') return { [`.codex/sessions/2026/01/02/rollout-${id}.jsonl`]: log };
  return {
    [`.gemini/tmp/app/chats/session-${id}.jsonl`]: log,
    '.gemini/projects.json': JSON.stringify({ projects: { [cwd]: 'app' } }),
  };
}
