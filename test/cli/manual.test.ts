// Runs the manual's shell examples, and checks its links and the flags that it mentions.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { COMMANDS } from '../../src/cli/commands/index.ts';
import { copyDirectory, createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createUser, LESSONS, runProgram } from '../support/user.ts';

const PAGES = [
  'README.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const readPage = (page) => readFileSync(page, 'utf8');

// These have tests of their own: they need npm, a terminal, a candidate's id or hours, or they never end.
const EXCLUDED_COMMANDS = /^(npm|npx|LESSONS_DATA=|lessons (preview|review --accept|add( +#|$)))/;
// Only github.com is mapped to the test server.
const EXTERNAL_URL = /^lessons sync \S+:\/\/(?!github\.com\/)/;
// An example that writes outside the home directory runs in test/real, in a private mount namespace.
const SYSTEM_PATH = /\s\/(etc|opt|usr)\//;
const BLOCKS = PAGES.flatMap((page) =>
  [...readPage(page).matchAll(/^```sh\n(.*?)^```/gms)]
    .filter(([, block]) => !SYSTEM_PATH.test(block))
    // A recipe that writes to /etc runs only in a private mount namespace, in test/real/deployment.test.ts.
    .filter(([, block]) => !block.includes('/etc/'))
    .map(([, block]) =>
      block.split('\n').filter((line) => line && !EXCLUDED_COMMANDS.test(line) && !EXTERNAL_URL.test(line)),
    )
    .filter((lines) => lines.length > 0)
    .map((lines) => [`${page}: ${lines[0].split(' #')[0].trim()}`, lines.join('\n')]),
);

const stash = renderLesson('Stash', 'tags: [severity:data-loss]\nmatch:\n  keywords: [stash my work]');
const REGISTRY = {
  'registry/lessons/git/stash.md': stash,
  'registry/lessons/git/a.md': renderLesson('A'),
  'registry/skills/pdf/SKILL.md': renderSkill('pdf'),
};

const TRANSCRIPT = [
  { type: 'assistant', message: { content: [{ type: 'tool_use', id: '1', name: 'Bash', input: { command: 'ls' } }] } },
  { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: '1', content: '' }] } },
];

let server;
let registry;
let user;
let homeSnapshots;
beforeAll(async () => {
  server = await startGitServer();
  registry = server.host('acme/team', REGISTRY);
  execGit(registry.dir, 'tag', 'stable');
  registry.push('stable');
  server.host('acme/monorepo', { 'tools/agents/lessons/b.md': renderLesson('B') });

  user = createReader();
  await user.lessons('sync');
  const starter = copyDirectory(user.home);
  await user.lessons('sync', 'acme/team');
  homeSnapshots = { starter, subscribed: copyDirectory(user.home) };
});
afterAll(() => server.stop());

/** Creates a user for whom github.com is mapped to the test server. */
function createReader() {
  return createUser(
    createFixtureDirectory({
      '.gitconfig': `[user]\nname = Test\nemail = test@example.com\n[url "${server.url}/"]\ninsteadOf = https://github.com/\n`,
      '.agents/lessons/mine.md': renderLesson(
        'Mine',
        'match:\n  keywords: [my own phrase]',
        'Something that only I know.',
      ),
      '.claude/projects/app/one.jsonl': TRANSCRIPT.map((line) => `${JSON.stringify(line)}\n`).join(''),
    }),
  );
}

/** Restores the user's home in place, because its state has absolute paths, and creates a checkout of the registry. */
function createReaderEnvironment(isSubscribed) {
  rmSync(user.home, { recursive: true, maxRetries: 3 });
  copyDirectory(isSubscribed ? homeSnapshots.subscribed : homeSnapshots.starter, user.home);
  const cwd = createTempDirectory();
  execGit(cwd, 'clone', '--quiet', registry.bare, '.');
  const call = '{"command": "git stash", "output": "", "failed": false}\n';
  const plugin = [
    { slug: 'old', summary: 'Old', problem: 'It broke.', solution: 'Mend it.', commandPatterns: ['frobnicate'] },
  ];
  writeFiles(cwd, { 'calls.jsonl': call, 'logs/a.jsonl': call, 'lesson-manifest.json': JSON.stringify(plugin) });
  writeFiles(cwd, { '.claude/rules/style.md': 'Prefer const.' });
  const bin = createFixtureDirectory({ lessons: `#!/bin/sh\n"${process.execPath}" "${LESSONS}" "$@" || [ $? = 3 ]\n` });
  return { cwd, env: { ...user.env, PATH: `${bin}:/usr/bin:/bin` } };
}

test.skipIf(process.platform === 'win32').each(BLOCKS)('%s', async (_, block) => {
  const script = block
    .replace(/\bURL\b/g, 'acme/team')
    .replace(/\bID\b/g, 'mine')
    .replace('#4f2a9c1', `#${execGit(registry.dir, 'rev-parse', '--short', 'HEAD')}`)
    .replace('init team-lessons', '$& --tool https://example.com/lessons.git');
  const { status, stderr } = await runProgram(
    'sh',
    ['-exc', script],
    createReaderEnvironment(/^lessons (diff|reset)/.test(block)),
  );
  expect(status, stderr).toBe(0);
});

test.each(PAGES)('%s names only commands, flags and files that exist', async (page) => {
  const invalidMentions = [];
  for (const [mention, name, rest] of readPage(page).matchAll(/(?:`|^)lessons ([a-z]+)([^`\n#]*)(?=`|#|$)/gm)) {
    const options = name in COMMANDS ? { ...(await COMMANDS[name].load()).default.options } : undefined;
    const flags = [...rest.matchAll(/ --([a-z-]+)/g)].map(([, flag]) => flag);
    const isProse = !mention.startsWith('`') && !options;
    if (!isProse && (!options || flags.some((flag) => !(flag in options) && !['json', 'help'].includes(flag))))
      invalidMentions.push(mention);
  }
  const outsideCode = readPage(page).replace(/^```.*?^```|`[^`\n]*`/gms, '');
  for (const [link, target] of outsideCode.matchAll(/\]\((?!https?:|#)([^)#]+)[^)]*\)/g))
    if (!existsSync(join(dirname(page), target))) invalidMentions.push(link);
  expect(invalidMentions).toEqual([]);
});
