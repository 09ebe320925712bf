import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { handleHookPayload } from '../../src/hosts/hook.ts';
import { createFixtureDirectory, writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createUser } from '../support/user.ts';

export const STASH = renderLesson(
  'Stash',
  'action: pause\nmatch:\n  keywords: [stash it]\n  calls: [{command: git stash}]',
);
export const renderKeywordLesson = (title, keyword, extraKeys = '') =>
  renderLesson(title, `${extraKeys}\nmatch:\n  keywords: [${keyword}]`);

/** Returns the titles of the lessons framed in `text`. */
export const extractTitles = (text = '') => [...text.matchAll(/^\| # (.*)/gm)].map(([, title]) => title);

export function parseHookOutput(stdout) {
  const { hookSpecificOutput: specific = {}, reason, systemMessage } = JSON.parse(stdout || '{}');
  const denial = specific.permissionDecisionReason ?? reason;
  return {
    denied: extractTitles(denial),
    advised: extractTitles(specific.additionalContext),
    notice: systemMessage,
    stdout,
  };
}

/** Awaits `callback` with `env` added to `process.env`. Calls must not overlap. */
export async function withEnvironment(env, callback) {
  const original = { ...process.env };
  Object.assign(process.env, env);
  try {
    return await callback();
  } finally {
    for (const name of Object.keys(env)) delete process.env[name];
    Object.assign(process.env, original);
  }
}

/**
 * Creates a user who has `lessons`, in a conversation with `host`. With `inProcess`, events are handled in this process
 * and must be sent one at a time. `SessionStart` always runs the command, because it spawns background jobs.
 */
export function createConversation(host, lessons, user = createUser(), { inProcess = false } = {}) {
  writeFiles(join(user.agents, 'lessons'), lessons);
  const project = createFixtureDirectory({ '.git/HEAD': '', 'chats/main.jsonl': '' });
  const transcript = join(project, 'chats', 'main.jsonl');
  const common = { session_id: 'one', cwd: project, transcript_path: transcript };
  const send = async (hook_event_name, fields = {}, env = {}) => {
    const input = JSON.stringify({ ...common, hook_event_name, ...fields });
    if (inProcess && hook_event_name !== 'SessionStart') {
      // A real hook process never starts in the millisecond in which the previous one logged a pause.
      await sleep(2);
      const handlePayload = () => handleHookPayload(host, JSON.parse(input), { startedAt: Date.now() });
      return parseHookOutput(await withEnvironment({ HOME: user.home, USERPROFILE: user.home, ...env }, handlePayload));
    }
    const { status, stdout, stderr } = await user.lessons('hook', host, { input, env });
    if (status !== 0 || stderr) throw new Error(`The hook exited with ${status}: ${stderr}`);
    return parseHookOutput(stdout);
  };
  const write = (...records) =>
    appendFileSync(transcript, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  const prompt = async (text, fields, env) =>
    (await send('UserPromptSubmit', { prompt: text, ...fields }, env)).advised;
  const shell = (command, fields, env) =>
    send('PreToolUse', { tool_name: 'Bash', tool_input: { command }, batches: 'yes', ...fields }, env);
  return { ...user, project, common, send, write, prompt, shell };
}

export const createInProcessConversation = (host, lessons) =>
  createConversation(host, lessons, createUser(), { inProcess: true });
