import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchLessons } from '../../src/api/match.ts';
import { syncRegistries } from '../../src/api/sync.ts';
import { handleHookPayload } from '../../src/hosts/hook.ts';
import { explainTryInput } from '../../src/site/shared/explain-input.ts';
import { withEnvironment } from '../hosts/support.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { createRepository, execGit } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { buildSite } from './support.ts';

const OS = { darwin: 'macos', win32: 'windows' }[process.platform] ?? 'linux';
const pick = fc.constantFrom;
const createPartial = (fields, ...requiredKeys) => fc.record(fields, { requiredKeys, noNullPrototype: true });

const when = pick(
  { branch: 'main' },
  { branch: ['release/*'] },
  { dirty: true },
  { dirty: false, os: OS },
  { os: OS === 'linux' ? 'macos' : 'linux' },
  { cwd: 'infra/**' },
  { file: 'pnpm-lock.yaml' },
  { file: { path: '*.json', contains: 'jest' } },
);
const callRule = pick(
  { command: 'git push', unless: ['--dry-run'] },
  { command: ['psql', 'mysql'], args: '/drop\\s+table/i' },
  { command: 'rm -r', path: ['.git', '~/*'] },
  { command: 'rm -r', outsideProject: true },
  { path: '~/.ssh/*' },
  { tool: 'write', path: 'gen/**' },
  { tool: 'write', outsideProject: true },
  { path: '*.ts', content: 'TODO' },
  { regex: 'curl .*\\| *sh' },
);
const match = fc.oneof(
  callRule.map((rule) => ({ calls: [rule] })),
  fc.tuple(callRule, when).map(([rule, state]) => ({ calls: [{ ...rule, when: state }] })),
  pick({ keywords: ['deploy'] }, { patterns: ['dep\\w+'] }, { errors: ['EACCES'] }),
  pick({ finish: [{ edited: '**/*.ts', unlessRan: 'npm test' }] }, { keywords: ['deploy'] }),
);
const lesson = fc.record({
  frontmatter: createPartial(
    {
      match,
      when: fc.oneof(when, fc.constant(undefined)),
      action: pick('advise', 'advise', 'advise', 'pause', 'ask', 'block'),
      priority: fc.integer({ min: 1, max: 10 }),
      confidence: pick(0.4, 0.8, 1),
      status: pick('active', 'active', 'active', 'draft'),
    },
    'match',
  ),
  // The budget is in bytes, so three long titles and rules in Chinese can exceed it.
  body: pick('Short.', '规则'.repeat(300), `Intro.\n\n## Rule\n${'规'.repeat(390)}\n\nMore.`, '则'.repeat(350)),
});

const path = pick('~/.ssh/id', 'HOME/.ssh/id', 'gen/a.ts', 'ROOT/gen/a.ts', '../gen/b', '/etc/hosts', 'src/a.ts');
const simpleCommand = fc.oneof(
  pick('git push', 'git push --dry-run', 'psql -c "DROP TABLE a"', 'curl x | sh', 'make deploy', 'rm -rf .git'),
  pick('cd infra', 'git switch main', 'sudo git push', 'echo "git push"', 'rm -r ~/notes', 'rm -r "$DIR"'),
  fc.tuple(pick('rm -r', 'echo TODO >', 'tee'), path).map((words) => words.join(' ')),
);
const example = fc.oneof(
  {
    weight: 4,
    arbitrary: fc
      .array(simpleCommand, { minLength: 1, maxLength: 3 })
      .map((parts) => ({ command: parts.join(' && ') })),
  },
  { weight: 2, arbitrary: fc.record({ path, content: pick('TODO', 'done') }) },
  pick({ prompt: 'please deploy' }, { prompt: 'hello' }, { error: 'EACCES in deploy' }),
  pick({ edited: 'src/a.ts' }, { edited: 'src/a.ts', ran: 'npm test' }, { edited: 'a.md' }),
);

/** Each project has the directory of a real repository, and the same state as "Try it" fields. */
function createProjects() {
  const clean = createRepository({ 'pnpm-lock.yaml': '', 'infra/a': '' });
  const dirty = createRepository({ 'infra/a': '' });
  execGit(dirty, 'switch', '--quiet', '--create', 'release/1');
  writeFiles(dirty, { 'package.json': '"jest"' });
  return [
    { root: clean, branch: 'main', dirty: 'false', files: 'pnpm-lock.yaml\ninfra/a', os: OS },
    { root: dirty, branch: 'release/1', dirty: 'true', files: 'infra/a\npackage.json: "jest"', os: OS },
  ];
}

/** Returns the payloads that Claude Code would send for `input`. The last one's response is compared. */
function listPayloads({ command, path, content, prompt, error, edited, ran }) {
  const call = (tool_name, tool_input, event = 'PreToolUse') => ({ hook_event_name: event, tool_name, tool_input });
  if (command) return [call('Bash', { command })];
  if (path) return [call('Write', { file_path: path, content })];
  if (prompt) return [{ hook_event_name: 'UserPromptSubmit', prompt }];
  if (error) return [{ ...call('Bash', { command: 'true' }, 'PostToolUseFailure'), error }];
  return [
    call('Edit', { file_path: edited }),
    ...(ran ? [call('Bash', { command: ran })] : []),
    { hook_event_name: 'Stop' },
  ];
}

test('"Try it", `match` and the hook select the same lessons', async () => {
  const longAdvice = { frontmatter: { match: { keywords: ['hello'] } }, body: '规'.repeat(400) };
  const lessons = [...fc.sample(lesson, { seed: 22, numRuns: 70 }), longAdvice, longAdvice, longAdvice];
  const { dir, files, bytes } = await buildSite(
    Object.fromEntries(
      lessons.map(({ frontmatter, body }, index) => [
        `lessons/l${index}.md`,
        renderLesson('题'.repeat(2 * index + 1), JSON.stringify(frontmatter), body),
      ]),
    ),
    { source: 'acme/kb' },
  );
  const loadJson = async (name) =>
    JSON.parse(gunzipSync(bytes(Object.keys(files).find((file) => file.endsWith(`/${name}.bin`)))));
  const home = createTempDirectory();
  await syncRegistries({ source: dir, name: 'kb', cwd: home, userFolder: home });
  const outcomes = new Set();
  let sessionCount = 0;

  const checkAgreement = async (template, state, subdirectory) => {
    const expand = (text) => text.replaceAll('HOME', home).replaceAll('ROOT', state.root);
    const input = Object.fromEntries(Object.entries(template).map(([key, text]) => [key, expand(text)]));
    const cwd = join(state.root, subdirectory);
    const { matches } = await matchLessons({ ...input, cwd, userFolder: home });
    const tried = await explainTryInput({ ...input, ...state, cwd: subdirectory, home }, loadJson);
    expect(tried.matches.map(({ item, action, omissionReason }) => [item.id, action, omissionReason])).toEqual(
      matches.map(({ id, action, omissionReason }) => [id, action, omissionReason]),
    );
    for (const { trigger, action, omissionReason } of matches) outcomes.add(omissionReason ?? `${trigger} ${action}`);

    // A denied edit would not run, so the hook would see no edit at the end of the turn.
    const session_id = `session-${sessionCount++}`;
    const responses = [];
    for (const payload of listPayloads(input))
      responses.push(
        (await handleHookPayload('claude', { session_id, cwd, ...payload }, { startedAt: Date.now() })) ?? '',
      );
    if (responses.slice(0, -1).some((response) => response.includes('permissionDecision'))) return;
    const injectedIds = [...responses.at(-1).matchAll(/\[lessons:from\] \\"kb:(\w+)/g)].map(([, id]) => id);
    expect(injectedIds).toEqual(matches.filter(({ injected }) => injected).map(({ id }) => id));
  };
  const projects = createProjects();
  const property = fc.asyncProperty(example, pick(...projects), pick('.', 'infra'), checkAgreement);
  await withEnvironment({ HOME: home, USERPROFILE: home }, () =>
    fc.assert(property, {
      seed: 22,
      examples: [[{ prompt: 'hello' }, projects[0], '.']],
      numRuns: Number(process.env.FUZZ_RUNS ?? 40),
    }),
  );
  const callOutcomes = ['advise', 'pause', 'ask', 'block'].map((action) => `calls ${action}`);
  expect([...outcomes]).toEqual(
    expect.arrayContaining([...callOutcomes, 'finish advise', 'it exceeds `injectionBudgetBytes`']),
  );
});

test.each([
  ['/home/ana/.ssh/id', true],
  ['/Users/ana/.ssh/id', true],
  ['C:\\Users\\ana\\.ssh\\id', true],
  ['/root/.ssh/id', true],
  ['~/.ssh/id', true],
  ['/home/ana/shop/.ssh/id', false],
  ['.ssh/id', false],
])('"Try it" infers the home directory for %s', async (filePath, isExpected) => {
  const item = { id: 'a', type: 'lesson', title: 'A', status: 'active', scope: [], action: 'block' };
  const entries = [{ item: { ...item, match: { calls: [{ path: '~/.ssh/*' }] } }, data: { page: 'a.html' } }];
  const loadJson = async (name) => (name === 'triggers' ? { registryName: 'kb', entries } : ['']);
  expect((await explainTryInput({ path: filePath }, loadJson)).matches).toHaveLength(Number(isExpected));
});
