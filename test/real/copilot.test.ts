// Behaviour that only Copilot CLI has. hosts.test.ts holds the cases that all hosts share.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { LESSONS } from '../support/user.ts';
import { createHostUser, HOSTS } from './support/hosts.ts';
import { installCopilot } from './support/hosts-install.ts';

const LESSON_FILES = {
  'always.md': renderLesson('Always', 'match:\n  always: true', 'MARK_ALWAYS'),
  'advice.md': renderLesson('Advice', 'match:\n  calls: [{command: uname}]', 'MARK_ADVICE'),
  'pause.md': renderLesson('Pause', 'action: pause\nmatch:\n  calls: [{command: touch paused}]', 'MARK_PAUSE'),
  'ask.md': renderLesson('Ask', 'action: ask\nmatch:\n  calls: [{command: touch asked}]', 'MARK_ASK'),
  'env.md': renderLesson('Env', 'action: block\nmatch:\n  calls: [{path: .env}]', 'MARK_ENV'),
};
const createShellTurn = (command) => ({ calls: [HOSTS.copilot.shell(command)] });

beforeAll(installCopilot);

test.each([true, false])(
  "with Claude Code's hooks in the project, each lesson fires once (Copilot's own hooks: %s)",
  async (hasOwnHooks) => {
    const user = createHostUser('copilot');
    writeFiles(join(user.agents, 'lessons'), LESSON_FILES);
    if (hasOwnHooks) await user.lessons('setup', 'copilot');
    const groups = [{ hooks: [{ type: 'command', command: `node '${LESSONS}' hook claude` }] }];
    const hooks = { SessionStart: groups, UserPromptSubmit: groups, PreToolUse: groups, Stop: groups };
    writeFiles(user.project, { '.claude/settings.json': JSON.stringify({ hooks }) });
    const { main, stdout } = await user.converse('go', {
      env: { GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: 'true' },
      main: [
        ...['uname', 'touch paused', 'touch paused', 'touch asked'].map(createShellTurn),
        { calls: [{ name: 'create', input: { path: join(user.project, '.env'), file_text: 'A=1' } }] },
      ],
    });
    const countMarks = (mark) => main.at(-1).body.split(`MARK_${mark}`).length - 1;
    // With nobody to answer, Copilot also gives the model the text of the permission prompt.
    expect(['ALWAYS', 'ADVICE', 'PAUSE', 'ASK', 'ENV'].map(countMarks)).toEqual([1, 1, 1, 2, 1]);
    expect(['paused', 'asked', '.env'].filter((name) => existsSync(join(user.project, name)))).toEqual(['paused']);
    expect(stdout.match(/Lessons used: /g)).toHaveLength(1);
  },
);
