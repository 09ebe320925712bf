import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { COMMANDS } from '../../src/cli/commands/index.ts';
import { createFixtureDirectory } from '../support/files.ts';
import { createSubscriber } from '../support/team.ts';
import { createUser, LESSONS } from '../support/user.ts';

const { lessons, json } = createUser();
const overview = await lessons('--help');

test.each(Object.keys(COMMANDS))('%s is in the overview, and its help has an example', async (name) => {
  const help = await lessons(name, '--help');
  expect(overview.stdout).toContain(`\n  ${name} `);
  expect(help).toMatchObject({ status: 0, stdout: expect.stringMatching(new RegExp(`Examples:\n.*lessons ${name}`)) });
});

test.each([
  [['serach', 'x'], 'Did you mean `lessons search`?'],
  [['constructor'], 'There is no command'],
  [['sync', '--dryrun'], 'dryrun'],
  [['sync', 'a', 'b'], 'Unexpected argument: b'],
  [['sync', '--name'], 'name'],
  [['sync', '--frozen', '--update'], 'contradict'],
  [['sync', 'starter', '--unattended'], 'never subscribes'],
  [['build'], 'out'],
  [['build', '--out', 'a', '--out', 'b'], 'twice'],
  [['list', '--type', 'rule'], 'Choices'],
  [['show'], 'missing'],
  [['registry', 'remove'], 'NAME'],
])('%j is a usage error', async (args, message) => {
  expect(await lessons(...args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('with --json, a failure is one JSON value too', async () => {
  expect(await json('show', 'nothing')).toEqual({
    error: { code: 'unknown-id', message: expect.any(String), hint: expect.any(String) },
  });
  expect(JSON.parse((await lessons('--json', 'list')).stdout)).toEqual([]);
});

test('--frozen with no lock anywhere fails', async () => {
  expect((await json('sync', '--frozen')).error.code).toBe('lock-outdated');
});

test('the version is that of the package', async () => {
  expect((await lessons('--version')).stdout.trim()).toBe(JSON.parse(readFileSync('package.json', 'utf8')).version);
});

test('colour is off in a pipe, and NO_COLOR wins', async () => {
  const isColored = async (env) => (await lessons('--help', { env })).stdout.includes('\x1b[');
  expect(await Promise.all([{}, { FORCE_COLOR: '1' }, { FORCE_COLOR: '1', NO_COLOR: '1' }].map(isColored))).toEqual([
    false,
    true,
    false,
  ]);
});

test('a closed pipe is quiet', async () => {
  const files = Array.from({ length: 400 }, (_, n) => [`lessons/${n}.md`, `# Lesson ${n}`]);
  const { env, home } = await createSubscriber(Object.fromEntries(files));
  const child = spawn(process.execPath, [LESSONS, 'list', '--json'], { env, cwd: home });
  child.stdout.destroy();
  const [errors, [status]] = await Promise.all([child.stderr.toArray(), once(child, 'close')]);
  expect([status, errors.join('')]).toEqual([0, '']);
});

describe('config', () => {
  test('has the documented defaults', async () => {
    expect(await json('config')).toMatchObject({
      ...{
        enabled: true,
        autoInclude: true,
        injectionBudgetBytes: 4096,
        maxLessonsPerInjection: 3,
        maxLessonsPerSession: 20,
      },
      ...{ minConfidence: 0.5, minPriority: 1, compactionReinjectionThreshold: 7 },
    });
  });

  test('set keeps comments, checks the value, and is overridden by an environment variable', async () => {
    const user = createUser(
      createFixtureDirectory({ '.agents/lessons.json': '\ufeff{\r\n  // mine\r\n  "enabled": true\r\n}\r\n' }),
    );
    await user.lessons('config', 'set', 'minPriority', '4');
    expect(readFileSync(join(user.agents, 'lessons.json'), 'utf8')).toBe(
      '{\r\n  // mine\r\n  "enabled": true,\r\n  "minPriority": 4\r\n}\r\n',
    );
    for (const [name, value] of [
      ['minPriority', '11'],
      ['enabled', 'maybe'],
      ['minPriorty', '2'],
    ])
      expect((await user.lessons('config', 'set', name, value)).status).not.toBe(0);
    expect(await user.json('config', 'get', 'minPriority')).toBe(4);
    expect(await user.json('config', 'explain', 'minPriority', { env: { LESSONS_MIN_PRIORITY: '6' } })).toMatchObject({
      value: 6,
      from: 'environment',
    });
  });

  test('switched off, nothing is saved', async () => {
    const options = { cwd: createFixtureDirectory({ 'a.mdc': '# A' }), env: { LESSONS_ENABLED: 'false' } };
    for (const args of [
      ['import', 'a.mdc'],
      ['review', '--accept', 'abc'],
    ])
      expect((await json(...args, options)).error.code).toBe('disabled');
  });

  test('a key in lessons.json that is a misspelled setting is reported', async () => {
    const user = createUser(createFixtureDirectory({ '.agents/lessons.json': '{"minPriorty": 3, "$schema": "x"}' }));
    expect((await user.lessons('config')).stderr).toMatch(/^[^\n]*"minPriorty".*minPriority\?\n$/);
  });

  test('null means not set', async () => {
    const user = createUser(
      createFixtureDirectory({ '.agents/lessons.json': '{"enabled": null, "minConfidence": null}' }),
    );
    expect(await user.json('config')).toMatchObject({ enabled: true, minConfidence: 0.5 });
  });

  test('a project can only lower the budgets', async () => {
    const settings = { enabled: false, minPriority: 10, maxLessonsPerSession: 99, maxLessonsPerInjection: 1 };
    const cwd = createFixtureDirectory({ '.agents/lessons.json': JSON.stringify(settings) });
    expect(await json('config', { cwd })).toMatchObject({
      enabled: true,
      minPriority: 1,
      maxLessonsPerSession: 20,
      maxLessonsPerInjection: 1,
    });
    expect((await lessons('config', 'set', 'enabled', 'false', '--project', { cwd })).status).toBe(2);
  });
});
