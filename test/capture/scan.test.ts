import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { acceptCandidate, listCandidates, rejectCandidate, scan, search, show } from '../../src/api/index.ts';
import { readShellCalls } from '../../src/transcripts/transcript.ts';
import { createFixtureDirectory, readFiles, writeFiles } from '../support/files.ts';
import { createUser } from '../support/user.ts';
import { findMatches, getOptions } from './api.ts';
import {
  createFailedCall,
  createProject,
  createSuccessfulCall,
  LOGS,
  readTextFile,
  renderConversationFiles,
  renderLessonBlock,
  TOKEN,
  toJsonLines,
} from './support.ts';

const cwd = createProject('app');
const PEP = createFailedCall('pip install rich', 'error: externally-managed-environment\nhint: See PEP 668');
const PEP_FIXED = createSuccessfulCall('pip install rich --break-system-packages');
const createOptions = (home) => ({ userFolder: home, cwd: home });

async function scanSteps(steps, host = 'claude') {
  const options = createOptions(createFixtureDirectory(renderConversationFiles(steps, { host, cwd })));
  expect((await scan(options)).unreadable).toEqual([]);
  return listCandidates(options);
}

describe.each(Object.keys(LOGS))('%s', (host) => {
  test('reads the shell calls', () => {
    const dir = createFixtureDirectory({
      log: toJsonLines(LOGS[host]([createSuccessfulCall('ls', 'a'), { shown: 'x' }, createFailedCall('no', 'bad')])),
    });
    expect([...readShellCalls(join(dir, 'log'))]).toEqual([
      createSuccessfulCall('ls', 'a'),
      createFailedCall('no', expect.stringContaining('bad')),
    ]);
  });

  test('finds a lesson block, a successful correction and a user correction', async () => {
    const steps = [
      { agent: renderLessonBlock() },
      PEP,
      PEP_FIXED,
      createFailedCall('npm test', 'Missing script: "test"'),
      { user: 'No, we use pnpm here' },
    ];
    expect(
      (await scanSteps(steps, host))
        .map(({ tier, solution, projects, conversations }) => [tier, solution, projects, conversations])
        .sort(),
    ).toEqual([
      [1, 'Run frob sync --batch', ['app'], 1],
      [2, 'Add `--break-system-packages` to `pip install`.', ['app'], 1],
      [2, 'No, we use pnpm here', ['app'], 1],
    ]);
  });

  test('ignores a block that is injected, from the user, in tool output, or quoted by the agent', async () => {
    const [a, b, c] = ['one', 'two', 'three'].map((word) => renderLessonBlock({ solution: `Do ${word}` }));
    const framed = `[lessons:begin] notes\n${renderLessonBlock()}\n[lessons:end]`;
    const template = renderLessonBlock({ problem: '<what went wrong>', solution: '<the fix>' });
    const steps = [
      { injected: a },
      { user: a },
      createSuccessfulCall('cat x', b),
      { shown: c.replace(/^/gm, '7\t') },
      { agent: `It says:\n${b}\n${c}\n${framed}\n${template}` },
    ];
    expect(await scanSteps(steps, host)).toEqual([]);
  });
});

test.each([
  [
    'Use `python3` instead of `python`.',
    [
      createFailedCall('python a.py', 'bash: python: command not found'),
      createSuccessfulCall('ls'),
      createSuccessfulCall('python3 a.py'),
    ],
  ],
  [
    'Use `uv run pytest` instead of `pytest`.',
    [
      createFailedCall('pytest -x', "ModuleNotFoundError: No module named 'app'"),
      createSuccessfulCall('uv run pytest -x'),
    ],
  ],
  [
    'Use `bin/test` instead of `pytest`.',
    [
      createFailedCall('pytest a/b.py', 'pytest: command not found'),
      createSuccessfulCall("sed -n '1,9p' a/b.py"),
      createSuccessfulCall('bin/test a/b.py'),
    ],
  ],
  [
    'Run `node` with `NODE_OPTIONS=--max-old-space-size=8192`.',
    [
      createFailedCall('node a.js', 'heap out of memory'),
      createSuccessfulCall('NODE_OPTIONS=--max-old-space-size=8192 node a.js'),
    ],
  ],
  [
    'Leave `--fast` out of `frob build`.',
    [createFailedCall('frob build --fast', "unknown option '--fast'"), createSuccessfulCall('frob build')],
  ],
  [
    'Add `-Wall -O2` to `gcc`.',
    [createFailedCall('gcc a.c', 'error: too slow'), createSuccessfulCall('gcc -Wall -O2 a.c')],
  ],
  [
    'Run `make` with `CFLAGS="-g -w"`.',
    [createFailedCall('make', 'error: warnings'), createSuccessfulCall('CFLAGS="-g -w" make')],
  ],
  [
    'Run `npm ci` first.',
    [
      createFailedCall('npm test', "Error: Cannot find module 'vitest'"),
      createSuccessfulCall('npm ci'),
      createSuccessfulCall('npm test'),
    ],
  ],
])('finds: %s', async (solution, steps) => {
  const options = createOptions(createFixtureDirectory(renderConversationFiles(steps, { cwd })));
  await scan(options);
  const candidates = await listCandidates(options);
  expect(candidates).toMatchObject([{ tier: 2, solution }]);
  expect(await acceptCandidate(candidates[0].id, options)).toMatchObject({ created: true, action: 'advise' });
});

test.each([
  [
    'a test that fails until the code is fixed',
    [createFailedCall('pytest', '1 failed, 2 passed'), { edit: true }, createSuccessfulCall('pytest -q')],
  ],
  [
    'a script that is fixed from the shell',
    [
      createFailedCall('python a.py', 'KeyError: 1'),
      createSuccessfulCall("sed -i 's/a/b/' a.py"),
      createSuccessfulCall('python a.py -v'),
    ],
  ],
  [
    'a run narrowed to what passes',
    [createFailedCall('bin/test a.py', 'ValueError: x'), createSuccessfulCall('bin/test a.py -k other')],
  ],
  [
    'a plain retry',
    [
      createFailedCall('git fetch', 'fatal: timeout'),
      createSuccessfulCall('git fetch'),
      createSuccessfulCall('git fetch --all'),
    ],
  ],
  ['a file inspection', [createFailedCall('cat a', 'No such file'), createSuccessfulCall('cat -n a')]],
  [
    'a call that a guard denied',
    [createFailedCall('git stash', '[lessons:begin] This call was paused'), createSuccessfulCall('git stash -u')],
  ],
  [
    'an unrelated user message',
    [
      createFailedCall('make', 'Error 2'),
      { user: 'Thanks, now write the docs' },
      { user: 'Use a table instead of a list' },
    ],
  ],
])('finds nothing in %s', async (_, steps) => {
  expect(await scanSteps(steps)).toEqual([]);
});

test('merges rewordings across hosts, and ranks by conversations and projects', async () => {
  const options = createOptions(
    createFixtureDirectory({
      ...renderConversationFiles([{ agent: renderLessonBlock() }, { agent: renderLessonBlock() }, PEP, PEP_FIXED], {
        cwd,
      }),
      ...renderConversationFiles([{ agent: renderLessonBlock({ solution: 'Always run `frob sync --batch`.' }) }], {
        id: 'two',
        cwd,
      }),
      ...renderConversationFiles(
        [PEP, PEP_FIXED, { agent: renderLessonBlock({ problem: 'It needs a login', solution: 'Log in first' }) }],
        {
          host: 'codex',
          id: 'three',
          cwd: createProject('site'),
        },
      ),
    }),
  );
  await scan(options);
  expect(await listCandidates(options)).toMatchObject([
    { tier: 2, conversations: 2, projects: ['app', 'site'] },
    { tier: 1, conversations: 2, projects: ['app'] },
    { solution: 'Log in first', conversations: 1 },
  ]);
});

test('a rescan reads only appended bytes, at any split offset', async () => {
  const old = toJsonLines(LOGS.claude([{ agent: 'é'.repeat(50_000) }], { cwd }));
  const rest = Buffer.from(toJsonLines(LOGS.claude([PEP, PEP_FIXED, { agent: renderLessonBlock() }], { cwd })));
  const home = createFixtureDirectory({ 'log.jsonl': old });
  const options = { ...createOptions(home), paths: ['log.jsonl'] };
  await scan(options);
  expect(await scan(options)).toMatchObject({ transcripts: 0, bytes: 0 });
  for (let offset = 0; offset < rest.length; offset += 97) {
    appendFileSync(join(home, 'log.jsonl'), rest.subarray(offset, offset + 97));
    expect((await scan(options)).bytes).toBeLessThanOrEqual(rest.length);
  }
  expect(await listCandidates(options)).toMatchObject([
    { tier: 1, conversations: 1 },
    { tier: 2, conversations: 1 },
  ]);
  writeFiles(home, {
    'log.jsonl': toJsonLines(LOGS.claude([{ agent: renderLessonBlock({ trigger: 'other' }) }])) + old + old,
  });
  expect((await scan(options)).found).toBe(1);
});

test('tolerates corrupt lines, a huge line, a byte-order mark and CRLF', async () => {
  const [first, last] = ['a', 'b'].map((trigger) =>
    JSON.stringify(LOGS.claude([{ agent: renderLessonBlock({ trigger }) }])[0]),
  );
  const invalidLines = [
    '{"type":"assistant","message":{"content":[null,7]}}',
    '{"payload":1}',
    '{oops',
    'null',
    `{"x":"${'y'.repeat(9e6)}"}`,
  ];
  const home = createFixtureDirectory({ 'log.jsonl': `\ufeff${[first, ...invalidLines, last].join('\r\n')}` });
  expect(await scan({ ...createOptions(home), paths: ['.'] })).toMatchObject({ found: 2, unreadable: [] });
});

test('no secret reaches the disk', async () => {
  const secret = `${TOKEN} of jo@corp.io in /home/joann/a`;
  const steps = [
    { agent: `${secret}\n${renderLessonBlock({ problem: secret, trigger: `frob ${TOKEN}` })}` },
    createFailedCall('frob up', `error: ${secret}`),
    createSuccessfulCall(`GH_TOKEN=${TOKEN} frob up`),
    createFailedCall(`frob ${TOKEN}`, secret),
  ];
  const home = createFixtureDirectory(renderConversationFiles(steps, { cwd }));
  expect((await scan(createOptions(home))).found).toBe(2);
  const readStoredText = () => JSON.stringify(readFiles(join(home, '.agents'))).toLowerCase();
  expect(readStoredText()).not.toMatch(/ab3de6|corp.io|joann/);
  const candidates = await listCandidates(createOptions(home));
  const redacted = '[REDACTED] of [EMAIL] in ~/a';
  expect(candidates).toMatchObject([
    { tier: 1, problem: redacted, trigger: ['frob [REDACTED]'], context: expect.stringContaining(redacted) },
    { tier: 2, solution: 'Run `frob up` with `GH_TOKEN=[REDACTED]`.', trigger: [expect.stringContaining('[EMAIL]')] },
  ]);
  for (const { id } of candidates)
    expect(readTextFile((await acceptCandidate(id, createOptions(home))).path)).toContain('[REDACTED] of [EMAIL]');
  expect(readStoredText()).not.toMatch(/ab3de6|corp.io|joann/);
});

test('a candidate is silent until accepted, and then applies only to its project unless widened', async () => {
  const user = createUser(
    createFixtureDirectory(renderConversationFiles([{ agent: renderLessonBlock() }, PEP, PEP_FIXED], { cwd })),
  );
  const countMatches = async (command, directory) =>
    (await findMatches(user, { command: command, cwd: directory })).length;
  await scan(getOptions(user));
  expect([await countMatches('frob sync', cwd), await search('frob', getOptions(user))]).toEqual([0, []]);
  const [frob, pip] = await user.json('review');
  await user.lessons('review', '--accept', frob.id.slice(0, 6));
  await user.lessons('review', '--accept', pip.id, '--global', '--priority', '8');
  const site = createProject('site');
  expect([
    await countMatches('frob sync', cwd),
    await countMatches('frob sync --batch', cwd),
    await countMatches('frob sync', site),
    await countMatches('pip install x', site),
  ]).toEqual([1, 0, 0, 1]);
  expect((await user.json('status')).capture).toEqual({ mode: 'observe', candidates: 0, accepted: 2, rejected: 0 });
});

test('a lesson from a directory outside any project applies in that directory', async () => {
  const [plain, other] = [createFixtureDirectory({}), createFixtureDirectory({})];
  const user = createUser(
    createFixtureDirectory({
      '.agents/lessons.json': '{"capture": "auto"}',
      ...renderConversationFiles([{ agent: renderLessonBlock() }], { cwd: plain }),
    }),
  );
  await scan(getOptions(user));
  for (const [directory, matches] of [
    [plain, 1],
    [other, 0],
  ])
    expect(await findMatches(user, { command: 'frob sync', cwd: directory })).toHaveLength(matches);
});

test('a rejected candidate is not recreated, and an accepted one is counted or offered to another project', async () => {
  const steps = [{ agent: renderLessonBlock() }, PEP, PEP_FIXED];
  const home = createFixtureDirectory(renderConversationFiles(steps, { cwd }));
  const options = createOptions(home);
  await scan(options);
  const [frob, pip] = await listCandidates(options);
  const { path } = await acceptCandidate(frob.id, options);
  await rejectCandidate(pip.id, options);
  writeFiles(home, {
    ...renderConversationFiles(steps, { id: 'two', cwd }),
    '.agents/.lessons/candidates/scanned.json': 'damaged',
  });
  expect((await scan(options)).candidates).toBe(0);
  expect(readTextFile(path)).toContain('occurrences: 2');
  writeFiles(home, renderConversationFiles(steps, { id: 'three', cwd: createProject('site') }));
  await scan(options);
  expect(await listCandidates(options)).toMatchObject([{ id: frob.id, projects: ['site'] }]);
  expect(await acceptCandidate(frob.id, options)).toMatchObject({ path, scope: ['app', 'site'], occurrences: 3 });
});

test.each([
  ['that is truncated', (text) => text.slice(0, 40), 'valid frontmatter'],
  ['with invalid YAML', (text) => text.replace('lesson:', 'lesson: ['), 'valid frontmatter'],
  ['with a misspelt key', (text) => text.replace('solution:', 'soluton:'), 'soluton'],
])('a candidate %s is reported, and a scan does not overwrite it', async (_, edit, cause) => {
  const user = createUser(createFixtureDirectory(renderConversationFiles([PEP, PEP_FIXED], { cwd })));
  await scan(getOptions(user));
  const [{ id }] = await listCandidates(getOptions(user));
  const file = join(user.agents, '.lessons/candidates/pending', `${id}.md`);
  const broken = edit(readTextFile(file));
  writeFileSync(file, broken);
  writeFiles(user.home, renderConversationFiles([PEP, PEP_FIXED], { id: 'two', cwd }));
  await scan(getOptions(user));
  const { stderr } = await user.lessons('review');
  for (const part of [file, cause]) expect(stderr).toContain(part);
  expect(readTextFile(file)).toBe(broken);
});

test("a candidate's one trigger may be written without a list", async () => {
  const user = createUser(createFixtureDirectory(renderConversationFiles([PEP, PEP_FIXED], { cwd })));
  await scan(getOptions(user));
  const [{ id }] = await listCandidates(getOptions(user));
  const file = join(user.agents, '.lessons/candidates/pending', `${id}.md`);
  writeFileSync(file, readTextFile(file).replace(/trigger: .*/, 'trigger: pip download'));
  expect((await user.lessons('review')).stdout).toContain('Trigger: pip download');
});

test('auto accepts valid blocks as advice, and a project can lower the mode', async () => {
  const createProjectWithMode = (capture) =>
    createProject(capture, { '.agents/lessons.json': JSON.stringify({ capture }) });
  const dataLossBlock = renderLessonBlock().replace('severity:hang', 'severity:data-loss\naction: block');
  const user = createUser(
    createFixtureDirectory({
      '.agents/lessons.json': '{"capture": "auto"}',
      ...renderConversationFiles(
        [{ agent: dataLossBlock }, { agent: renderLessonBlock({ trigger: 'regex: (' }) }, PEP, PEP_FIXED],
        { cwd },
      ),
      ...renderConversationFiles([{ agent: renderLessonBlock({ trigger: 'watched' }) }], {
        id: 'a',
        cwd: createProjectWithMode('observe'),
      }),
      ...renderConversationFiles([{ agent: renderLessonBlock({ trigger: 'asked' }) }], {
        id: 'b',
        cwd: createProjectWithMode('explicit'),
      }),
      ...renderConversationFiles([{ agent: renderLessonBlock({ trigger: 'private' }) }], {
        id: 'c',
        cwd: createProjectWithMode('off'),
      }),
    }),
  );
  const { accepted, candidates } = await user.json('scan', '--unattended');
  expect([accepted.length, candidates]).toEqual([1, 3]);
  expect(await show(accepted[0], getOptions(user))).toMatchObject({ action: 'advise', scope: ['app'] });
  expect(await user.json('scan')).toMatchObject({ found: 1, accepted: [] });
  expect(JSON.stringify(await listCandidates(getOptions(user)))).not.toContain('private');
});

test('two candidates with the same hash prefix are both kept', async () => {
  const { home, json } = createUser();
  const steps = [1325, 2569].map((n) => ({ agent: renderLessonBlock({ problem: `p${n}`, solution: `s${n}` }) }));
  writeFiles(home, renderConversationFiles(steps, { cwd: home }));
  expect(await json('scan')).toMatchObject({ found: 2, candidates: 2 });
});

test.each([
  [
    'Add `-p` to `mysql`.',
    [
      createFailedCall('mysql -u root app', 'ERROR 1045: Access denied'),
      createSuccessfulCall('mysql -u root -pzebra app'),
    ],
  ],
  [
    'Use `sshpass -p [REDACTED] ssh` instead of `ssh`.',
    [createFailedCall('ssh h ls', 'Permission denied'), createSuccessfulCall('sshpass -p "one zebra" ssh h ls')],
  ],
  [
    'Type [REDACTED] there',
    [{ agent: `The password is zebra2x9.\n${renderLessonBlock({ solution: 'Type zebra2x9 there' })}` }],
  ],
])('keeps no part of a password: %s', async (solution, steps) => {
  const options = createOptions(createFixtureDirectory(renderConversationFiles(steps, { cwd })));
  await scan(options);
  expect(await listCandidates(options)).toMatchObject([{ solution }]);
  expect(JSON.stringify(readFiles(join(options.userFolder, '.agents')))).not.toMatch(/zebra|-z -e/);
});
