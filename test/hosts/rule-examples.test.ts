// Runs each lesson of docs/rule-examples.md through the hook, in a repository that has the state of each example.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkItem } from '../../src/lint/check-item.ts';
import { runExamples } from '../../src/match/examples.ts';
import { writeFiles } from '../support/files.ts';
import { createRepository, execGit } from '../support/git.ts';
import { createInProcessConversation } from './support.ts';

const page = readFileSync(new URL('../../docs/rule-examples.md', import.meta.url), 'utf8');
const lessons = [...page.matchAll(/^## (.*)\n[\s\S]*?```markdown\n([\s\S]*?)```/gm)].map(([, name, text]) => [
  name,
  text,
]);

function createProject({ files = [], branch, cwd = '.' }) {
  const root = createRepository({ 'README.md': 'Shop' });
  writeFiles(root, Object.fromEntries(files.map((file) => [file.path ?? file, file.content ?? ''])));
  if (branch) execGit(root, 'checkout', '-B', branch);
  mkdirSync(join(root, cwd), { recursive: true });
  return join(root, cwd);
}

/** Sends the events of `example`, and returns the action that the last response shows, if any. */
async function sendExample({ send }, { command, prompt, path, content, error, edited, ran, state = {} }) {
  const common = { cwd: createProject(state), session_id: String(Math.random()) };
  const call = (tool_name, tool_input) => send('PreToolUse', { ...common, tool_name, tool_input });
  if (state.os) Object.defineProperty(process, 'platform', { value: state.os === 'macos' ? 'darwin' : state.os });
  if (edited) await call('Edit', { file_path: edited, new_string: '' });
  if (ran) await call('Bash', { command: ran });
  const { stdout } = await (edited
    ? send('Stop', common)
    : prompt
      ? send('UserPromptSubmit', { ...common, prompt })
      : error
        ? send('PostToolUseFailure', { ...common, error })
        : call(path ? 'Write' : 'Bash', { command, file_path: path, content }));
  if (!stdout) return undefined;
  const { decision, hookSpecificOutput: { permissionDecision } = {} } = JSON.parse(stdout);
  if (permissionDecision === 'deny') return stdout.includes('was blocked') ? 'block' : 'pause';
  return decision === 'block' ? 'finish' : (permissionDecision ?? 'advise');
}

test('the page has twelve lessons', () => expect(lessons).toHaveLength(12));

test.each(lessons)('%s', async (_, text) => {
  const { platform } = process;
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
  const { item, examples, diagnostics } = checkItem({ type: 'lesson', id: 'rule', main: 'rule.md' }, Buffer.from(text));
  expect(diagnostics).toEqual([]);
  expect((await runExamples(item, examples)).filter(({ passed }) => !passed)).toEqual([]);
  const conversation = createInProcessConversation('claude', { 'rule.md': text });
  const expectedActions = { fires: item.match.finish ? 'finish' : item.action, quiet: undefined };
  for (const [list, expected] of Object.entries(expectedActions)) {
    for (const example of examples[list]) {
      const input = typeof example === 'string' ? { command: example } : example;
      expect(await sendExample(conversation, input), JSON.stringify(example)).toBe(expected);
    }
  }
});
