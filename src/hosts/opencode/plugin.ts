import type { execFile as ExecFile } from 'node:child_process';
import type { CallResult } from '../../hook/event.ts';
import type { ConfigEditor } from '../host.ts';
import { LAUNCH_FAILURE_NOTICE, type Launcher } from '../setup/launcher.ts';
import type { OpencodePayload } from './adapter.ts';

const PLUGIN_HEADER = '// Written by `lessons setup`, which replaces any change.';

export const createPluginEditor = (file: string, render: (launcher: Launcher) => string): ConfigEditor => ({
  file,
  add(text, launcher) {
    if (text && !text.startsWith(PLUGIN_HEADER)) throw new Error('it is another plugin');
    return render(launcher);
  },
  remove: (text) => (text.startsWith(PLUGIN_HEADER) ? '' : text),
});

export const renderPlugin = (launcher: Launcher): string =>
  renderModule(JSON.stringify(launcher), LAUNCH_FAILURE_NOTICE);

/** Renders a plugin to be committed. `scriptPath` is relative to the plugin file. */
export function renderProjectPlugin(scriptPath: string, failureNotice: string): string {
  const launcher = `['node', fileURLToPath(new URL(${JSON.stringify(scriptPath)}, import.meta.url))]`;
  return renderModule(launcher, failureNotice, "import { fileURLToPath } from 'node:url';\n");
}

function renderModule(launcherExpression: string, failureNotice: string, imports = ''): string {
  return `${PLUGIN_HEADER}
import { execFile } from 'node:child_process';
${imports}
export const LessonsPlugin = async (context) => createPlugin(execFile, ${launcherExpression}, ${JSON.stringify(failureNotice)}, context);

${createPlugin}
`;
}

interface Context {
  directory: string;
  client: { tui: { showToast(toast: { body: { message: string; variant: string } }): Promise<unknown> } };
}

interface Part {
  id: string;
  type: string;
  text?: string;
  synthetic?: boolean;
  callID?: string;
  state?: { status: string; error?: string };
}

interface Session {
  id: string;
  /** The main agent's session. */
  root: string;
  started?: boolean;
  reply?: string;
  words: string[];
  /** The calls that have completed since the last hook. A success starts no hook of its own. */
  results: CallResult[];
  /** Resolves to the text to add after a compaction. */
  compactionText?: Promise<string>;
}

type Input = { sessionID: string; tool: string; callID: string };
type Result = { output?: string; content?: object[]; metadata?: { exit?: number } };
type Call = { args?: { command?: string } };
type Prompt = { message: { id: string }; parts: Part[] };
type HookResult = { text: string; denial?: string };
type Messages = { messages: { info: { sessionID: string }; parts: Part[] }[] };
type Event = { type: string; properties: { sessionID: string; info?: { parentID?: string } } };

/** This function's source text is written to the plugin file, so it may reference only its parameters. */
function createPlugin(
  execFile: typeof ExecFile,
  [node, script]: Launcher,
  failureNotice: string,
  { directory, client }: Context,
): object {
  const sessions = new Map<string, Session>();
  /** Advice to append to a call's result, by call id. */
  const pendingAdvice = new Map<string, string>();
  const runningCalls = new Map<string, Omit<CallResult, 'hasFailed'>>();
  /** Text that the host does not store and that is added to each request, by part id. */
  const injectedTexts = new Map<string, string>();
  /** The session and tool of each call that was paused because the hook was killed. */
  const unevaluatedPauses = new Set<string>();
  const joinTexts = (...texts: (string | undefined)[]): string => texts.filter(Boolean).join('\n\n');

  function getSession(id: string): Session {
    const session = sessions.get(id) ?? { id, root: id, words: [], results: [] };
    sessions.set(id, session);
    return session;
  }

  async function runHook(session: Session, event: string, fields: OpencodePayload = {}): Promise<HookResult> {
    const { id, root, reply } = session;
    const agent_id = id === root ? '' : id;
    const results = session.results.splice(0);
    const payload = { hook_event_name: event, session_id: root, agent_id, cwd: directory, reply, results, ...fields };
    // Loading extra certificates doubles Node's startup time, and only a conversation's start may use the network.
    const env = event === 'SessionStart' ? process.env : { ...process.env, NODE_EXTRA_CA_CERTS: '' };
    const { failure, output } = await new Promise<{ failure?: string; output: string }>((resolve) => {
      execFile(node, [script, 'hook', 'opencode'], { env, timeout: 10_000, windowsHide: true }, (error, stdout) =>
        resolve({
          failure: error?.signal ?? undefined,
          output: error && event === 'SessionStart' ? JSON.stringify({ systemMessage: failureNotice }) : stdout,
        }),
      )
        .stdin?.on('error', () => {})
        .end(JSON.stringify(payload));
    });
    const pauseId = `${id} ${fields.tool_name}`;
    if (failure && !output && event === 'PreToolUse' && !unevaluatedPauses.has(pauseId)) {
      unevaluatedPauses.add(pauseId);
      const denial = `This call was paused and did not run: the lessons hook timed out or crashed (${failure}), so no guard was evaluated. If the call is still right, repeat it.`;
      return { text: '', denial };
    }
    const { hookSpecificOutput: response = {}, systemMessage: message } = JSON.parse(output || '{}');
    if (message) client.tui.showToast({ body: { message, variant: 'info' } }).catch(() => {});
    return { text: response.additionalContext ?? '', denial: response.permissionDecisionReason };
  }

  async function onPrompt({ sessionID }: Input, { message, parts }: Prompt): Promise<void> {
    const session = getSession(sessionID);
    const start = session.started ? '' : (await runHook(session, 'SessionStart')).text;
    session.started = true;
    const prompt = joinTexts(...parts.map((part) => (part.synthetic ? '' : part.text)));
    const text = joinTexts(start, (await runHook(session, 'UserPromptSubmit', { prompt })).text);
    const id = `${parts.at(-1)?.id}lessons`;
    const part = { id, sessionID, messageID: message.id, type: 'text', text, synthetic: true };
    if (text) parts.push(part);
  }

  async function beforeCall({ sessionID, tool, callID }: Input, { args }: Call): Promise<string | undefined> {
    const session = getSession(sessionID);
    const words = session.words.splice(0);
    const { text, denial } = await runHook(session, 'PreToolUse', {
      tool_name: tool,
      tool_input: args,
      tool_use_id: callID,
      words,
    });
    if (denial) session.words.push(...words);
    else pendingAdvice.set(callID, text);
    if (!denial) runningCalls.set(callID, { tool, command: args?.command });
    return denial;
  }

  async function takeAdvice(session: Session, callID: string, failure?: OpencodePayload): Promise<string> {
    const callAdvice = pendingAdvice.get(callID);
    pendingAdvice.delete(callID);
    const call = runningCalls.get(callID);
    runningCalls.delete(callID);
    if (call) session.results.push({ ...call, hasFailed: Boolean(failure) });
    const words = session.words.splice(0);
    if (!failure && words.length === 0) return callAdvice ?? '';
    return joinTexts(
      callAdvice,
      (await runHook(session, 'PostToolUse', { ...failure, tool_use_id: callID, words })).text,
    );
  }

  async function afterCall(
    { sessionID, callID, args }: Input & { args?: { command?: string } },
    result: Result,
  ): Promise<void> {
    const exit_code = result.metadata?.exit;
    const failure = exit_code ? { error: result.output, exit_code, command: args?.command } : undefined;
    const text = await takeAdvice(getSession(sessionID), callID, failure);
    if (text && result.content) result.content.push({ type: 'text', text });
    else if (text) result.output = joinTexts(result.output, text);
  }

  /** A tool's error and a compaction have no handler that could add text. */
  async function beforeRequest(_: unknown, { messages }: Messages): Promise<void> {
    const last = messages.at(-1);
    if (!last) return;
    const session = getSession(last.info.sessionID);
    for (const { id, type, callID = '', state } of last.parts) {
      if (state?.status === 'error' && pendingAdvice.has(callID))
        injectedTexts.set(id, await takeAdvice(session, callID, { error: state.error }));
      if (type === 'text' && session.compactionText) {
        injectedTexts.set(id, await session.compactionText);
        session.compactionText = undefined;
      }
    }
    for (const part of messages.flatMap(({ parts }) => parts)) {
      const injected = injectedTexts.get(part.id);
      if (injected && part.state && !part.state.error?.endsWith(injected))
        part.state.error = joinTexts(part.state.error, injected);
      if (injected && !part.state && !part.text?.endsWith(injected)) part.text = joinTexts(part.text, injected);
    }
  }

  async function onEvent({ event: { type, properties } }: { event: Event }): Promise<void> {
    if (!type.startsWith('session.')) return;
    const session = getSession(properties.sessionID);
    if (type === 'session.created' && properties.info?.parentID)
      session.root = getSession(properties.info.parentID).root;
    if (type === 'session.idle' && session.root === session.id) await runHook(session, 'Stop');
    if (type === 'session.compacted') {
      session.words = [];
      session.compactionText = ignoreErrors(runHook)(session, 'SessionStart', { source: 'compact' }).then(
        (response) => response?.text ?? '',
      );
    }
  }

  /** An exception in a handler would fail the agent's call. */
  function ignoreErrors<Args extends unknown[], T>(
    handler: (...args: Args) => Promise<T>,
  ): (...args: Args) => Promise<T | undefined> {
    return (...args) => handler(...args).catch(() => undefined);
  }

  return {
    event: ignoreErrors(onEvent),
    'chat.message': ignoreErrors(onPrompt),
    'chat.params': ignoreErrors(async ({ sessionID }: Input) => {
      getSession(sessionID).reply = String(Math.random());
    }),
    'experimental.text.complete': ignoreErrors(async ({ sessionID }: Input, { text }: { text: string }) => {
      getSession(sessionID).words.push(text);
    }),
    'experimental.chat.messages.transform': ignoreErrors(beforeRequest),
    'tool.execute.after': ignoreErrors(afterCall),
    async 'tool.execute.before'(input: Input, output: Call): Promise<void> {
      const denial = await ignoreErrors(beforeCall)(input, output);
      if (denial) throw new Error(denial);
    },
  };
}
