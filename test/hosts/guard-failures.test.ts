import {
  appendFileSync,
  cpSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { handleHookPayload } from '../../src/hosts/hook.ts';
import { generateCorruptValue } from '../support/corrupt.ts';
import { createFixtureDirectory, readFiles, writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createUser } from '../support/user.ts';
import { createInProcessConversation, parseHookOutput, STASH } from './support.ts';

const renderGuard = (title, rule, extraKeys = '') =>
  renderLesson(title, `action: block\n${extraKeys}\nmatch:\n  calls: [${rule}]`);
const OWN_GUARD = { 'own.md': renderGuard('Own', '{command: rm -rf}') };
const LOG_PATH = '.lessons/conversations/claude.one.jsonl';

afterEach(() => vi.unstubAllEnvs());

const CORRUPTIONS = {
  deleted: (file) => rmSync(file),
  empty: (file) => writeFileSync(file, ''),
  truncated: (file, bytes, random) => writeFileSync(file, bytes.subarray(0, random % (bytes.length || 1))),
  zeroed: (file, bytes) => writeFileSync(file, Buffer.alloc(bytes.length)),
  'zeroed after the header': (file, bytes) =>
    writeFileSync(file, Buffer.from(bytes).fill(0, Math.min(20, bytes.length))),
  'one bit flipped': (file, bytes, random) =>
    writeFileSync(
      file,
      bytes.map((byte, offset) => (offset === random % bytes.length ? byte ^ 1 : byte)),
    ),
  'action altered': (file, bytes) =>
    writeFileSync(file, bytes.toString('latin1').replaceAll('"active"', '"actine"'), 'latin1'),
  'JSON of another shape': (file, bytes, seed) => {
    const value = file.endsWith('.json') ? JSON.parse(bytes) : null;
    writeFileSync(file, JSON.stringify(fc.sample(generateCorruptValue(value), { seed, numRuns: 1 })[0]));
  },
  'replaced by a directory': (file) => {
    rmSync(file);
    mkdirSync(file);
  },
};

test('guards deny after each kind of damage to each state file', { timeout: 300_000 }, async () => {
  const { home, agents, project, common, lessons, shell, prompt } = createInProcessConversation('claude', OWN_GUARD);
  writeFiles(project, { '.agents/lessons/local.md': renderGuard('Local', '{command: make deploy}') });
  await lessons(
    'sync',
    createFixtureDirectory({ 'lessons/synced.md': renderGuard('Synced', '{command: terraform destroy}') }),
  );
  await lessons(
    'sync',
    '--project',
    createFixtureDirectory({ 'lessons/b.md': renderGuard('Project', '{command: kubectl delete}') }),
    { cwd: project },
  );
  await prompt('hello');
  const command = 'rm -rf a; terraform destroy; make deploy; kubectl delete b';
  const expected = ['Local', 'Own', 'Project', 'Synced'];
  expect((await shell(command)).denied.sort()).toEqual(expected);

  vi.stubEnv('HOME', home);
  vi.stubEnv('USERPROFILE', home);
  const send = (fields) => handleHookPayload('claude', { ...common, ...fields });
  const sendCall = async (command) =>
    parseHookOutput(await send({ hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command } }));
  const stateDirectory = join(agents, '.lessons');
  const backup = createFixtureDirectory({});
  cpSync(stateDirectory, backup, { recursive: true, preserveTimestamps: true });
  const files = [
    ...Object.keys(readFiles(stateDirectory)).map((path) => join(stateDirectory, path)),
    ...[agents, join(project, '.agents')].flatMap((directory) =>
      ['lessons.json', 'lessons.lock'].map((name) => join(directory, name)),
    ),
  ];
  expect(files.join()).toMatch(/installed\.json/);
  expect(files.join()).toMatch(/triggers\.index/);

  const randomNumbers = fc.sample(fc.noBias(fc.nat()), { seed: Number(process.env.SEED ?? 13), numRuns: 1000 });
  const failures = [];
  for (const file of files) {
    const bytes = readFileSync(file);
    for (const [kind, corrupt] of Object.entries(CORRUPTIONS)) {
      // Deleting the trust record revokes the trust.
      if (kind === 'deleted' && file.endsWith('trusted')) continue;
      corrupt(file, bytes, randomNumbers.pop());
      // A call trusts the index and a prompt checks it, so the damage is met in both orders.
      for (const order of ['before', 'after']) {
        if (order === 'after') await send({ hook_event_name: 'UserPromptSubmit', prompt: 'hello' }).catch(() => {});
        const { denied, stdout } = await sendCall(command);
        const titles = [...new Set(denied)].sort();
        if (titles.join() !== expected.join() || !stdout.includes('was blocked'))
          failures.push(`${file} ${kind}, ${order} a prompt: ${titles}`);
      }
      if ((await sendCall('ls')).stdout) failures.push(`${file} ${kind}: an unguarded call was answered`);
      for (const path of [file, stateDirectory]) rmSync(path, { recursive: true, force: true });
      cpSync(backup, stateDirectory, { recursive: true, preserveTimestamps: true });
      if (!file.startsWith(stateDirectory)) writeFileSync(file, bytes);
    }
  }
  expect(failures).toEqual([]);
});

describe('an unusable conversation log', () => {
  test('does not cancel a block, and a pause says that it cannot be spent', async () => {
    const { agents, shell } = createInProcessConversation('claude', { ...OWN_GUARD, 'stash.md': STASH });
    mkdirSync(join(agents, LOG_PATH), { recursive: true });
    expect((await shell('rm -rf a')).denied).toEqual(['Own']);
    const { denied, stdout } = await shell('git stash');
    expect(denied).toEqual(['Stash']);
    expect(stdout).toMatch(/could not be recorded.*claude\.one\.jsonl/);
  });

  test.runIf(process.platform === 'linux')('on a full disk is reported by a pause and by doctor', async () => {
    const { agents, shell, lessons } = createInProcessConversation('claude', { 'stash.md': STASH });
    mkdirSync(join(agents, '.lessons/conversations'), { recursive: true });
    symlinkSync('/dev/full', join(agents, LOG_PATH));
    expect((await shell('git stash')).stdout).toContain('could not be recorded');
    expect((await lessons('doctor')).status).not.toBe(0);
  });

  test('with damaged lines still pauses exactly once', async () => {
    const { agents, shell, send } = createInProcessConversation('claude', { 'stash.md': STASH });
    writeFiles(agents, { [LOG_PATH]: '{"event":"denied","agent":""}\n[]\n{"event":"repeated","agent":""}\n{"ev' });
    expect((await shell('git stash')).denied).toEqual(['Stash']);
    appendFileSync(join(agents, LOG_PATH), '\n{"event":"advised","agent":"","after":0,"shown":[null]}');
    await send('PostToolBatch');
    expect((await shell('git stash')).denied).toEqual([]);
  });
});

test.each([
  ['setting', { 'lessons.json': '{"minPriority": "high", "dirs": ["~/extra"]}' }, {}],
  ['variable', { 'lessons.json': '{"dirs": ["~/extra"]}' }, { LESSONS_ENABLED: 'maybe' }],
])('an invalid %s disables no guard, and is reported', async (_, files, env) => {
  const { home, agents, shell, send } = createInProcessConversation('claude', OWN_GUARD);
  writeFiles(agents, files);
  writeFiles(home, { 'extra/extra.md': renderGuard('Extra', '{command: make deploy}') });
  expect((await shell('rm -rf a; make deploy', {}, env)).denied.sort()).toEqual(['Extra', 'Own']);
  expect((await send('SessionStart', {}, env)).notice).toMatch(/minPriority|LESSONS_ENABLED/);
});

describe('a guard that cannot be evaluated', () => {
  test('pauses each write on which its regex times out, once', async () => {
    const { send } = createInProcessConversation('claude', { 'slow.md': renderGuard('Slow', "{content: '^(a+)+b$'}") });
    const write = (file_path, content = `${'a'.repeat(1 << 20)}b!`) =>
      send('PreToolUse', { tool_name: 'Write', tool_input: { file_path, content }, batches: 'yes' });
    expect((await write('a.txt')).stdout).toMatch(/was paused.*user:slow could not be evaluated.*200 ms/);
    await send('PostToolBatch');
    expect((await write('a.txt')).stdout).toBe('');
    expect((await write('b.txt')).denied).toEqual(['Slow']);
    expect((await write('a.txt', 'aab')).stdout).toContain('was blocked');
  });

  const serializeCall = (common, tool_input) =>
    JSON.stringify({ ...common, hook_event_name: 'PreToolUse', batches: 'yes', tool_name: 'Bash', tool_input });
  test.each([
    ['over 16 MiB', (common) => serializeCall(common, { command: 'x'.repeat(17 << 20) })],
    ['not valid JSON', (common) => serializeCall(common, { command: 'ls' }).slice(0, -4)],
    ['not a JSON object', (common) => serializeCall(common, '{"command": "ls')],
    ['not a string', (common) => serializeCall(common, { command: ['ls'] })],
  ])('pauses a call once whose input is %s', async (reason, serialize) => {
    const { common, lessons, send } = createInProcessConversation('claude', OWN_GUARD);
    const input = serialize(common);
    expect((await lessons('hook', 'claude', { input })).stdout).toMatch(new RegExp(`"deny".*was paused.*${reason}`));
    await send('PostToolBatch');
    expect((await lessons('hook', 'claude', { input })).stdout).toBe('');
    expect((await createUser().lessons('hook', 'claude', { input })).stdout).toBe('');
  });
});

test('a synced file is not edited by touch', async () => {
  const { agents, lessons, json } = createUser();
  await lessons('sync', createFixtureDirectory({ 'lessons/stash.md': STASH }), '--name', 'team');
  const file = join(agents, 'lessons/team/stash.md');
  const isEdited = async () => {
    await lessons('refresh');
    return JSON.stringify(await json('show', 'stash')).includes('"edited":true');
  };
  utimesSync(file, 1, 1);
  expect(await isEdited()).toBe(false);
  writeFileSync(file, STASH.replace('Stash', 'Stish'));
  expect(await isEdited()).toBe(true);
});
