import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createSeededRandom, generateSkills } from '../bench/corpus.ts';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { listChanges, readInstalledFiles, readJson } from '../support/team.ts';
import { createUser } from '../support/user.ts';

const KILL_SCRIPT = fileURLToPath(new URL('support/kill-at.cjs', import.meta.url));

/** Between the two versions, items are changed in one file and in several, removed and added. */
function createVersion(n) {
  return {
    'lessons/same.md': renderLesson('Same'),
    'lessons/git/changed.md': renderLesson(`Changed ${n}`),
    [`lessons/only${n}/a.md`]: renderLesson(`Only ${n}`),
    ...{ 'skills/one/SKILL.md': renderSkill('one', `v${n}`), 'skills/one/fixed': 'fixed' },
    ...{
      'skills/many/SKILL.md': renderSkill('many', `v${n}`),
      'skills/many/run.sh': `#!/bin/sh ${n}`,
      [`skills/many/dir${n}/file`]: 'x',
    },
    ...{ [`skills/only${n}/SKILL.md`]: renderSkill(`only${n}`), [`skills/only${n}/file`]: 'x' },
  };
}
const toInstalledFiles = (files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path.replace(/^lessons/, 'lessons/team'), text]));
const getInstallPath = (path) => (path.startsWith('skills/') ? path.split('/', 2).join('/') : path);
const filterByInstallPath = (files, installPath) =>
  Object.fromEntries(Object.entries(files).filter(([path]) => getInstallPath(path) === installPath));

let server;
beforeAll(async () => {
  server = await startGitServer();
});
afterAll(() => server.stop());

describe('kill -9', () => {
  const USER_FILES = {
    'skills/many/notes': 'my notes',
    'skills/only1/notes': 'my notes',
    'lessons/team/same.md': 'my edit',
    'skills/own/SKILL.md': renderSkill('own'),
  };

  async function killAtSeededPoints({ template, args, before, after, remaining, seed }) {
    const copyUser = () => {
      const user = createUser();
      cpSync(template, user.home, { recursive: true, verbatimSymlinks: true });
      return user;
    };
    const syncUntilKilled = (user, point) =>
      user.lessons('sync', ...args, { env: { KILL_AT: String(point), NODE_OPTIONS: `--require ${KILL_SCRIPT}` } });
    const reference = copyUser();
    const total = Number((await syncUntilKilled(reference, 0)).stderr);
    expect(readInstalledFiles(reference.agents)).toEqual(after);
    const random = createSeededRandom(seed);
    const points = Array.from({ length: total }, (_, n) => [random(), n + 1])
      .sort(([a], [b]) => a - b)
      .slice(0, 100);
    expect(points).toHaveLength(100);

    const checkPoint = async ([, point]) => {
      const user = copyUser();
      const killed = await syncUntilKilled(user, point);
      const label = `point ${point}: ${killed.stderr}`;
      expect(killed.signal, label).toBe('SIGKILL');
      const actual = readInstalledFiles(user.agents);
      for (const installPath of new Set(Object.keys({ ...before, ...after, ...actual }).map(getInstallPath))) {
        const isBetweenRenames =
          killed.stderr.startsWith('["renameSync"') &&
          killed.stderr.includes(`/staging/new/${installPath.slice('skills/'.length)}"`);
        expect(
          [
            filterByInstallPath(before, installPath),
            filterByInstallPath(after, installPath),
            ...(isBetweenRenames ? [{}] : []),
          ],
          label,
        ).toContainEqual(filterByInstallPath(actual, installPath));
      }
      expect((await user.lessons('sync', ...args)).status, label).toBe(0);
      expect([readInstalledFiles(user.agents), readJson(user.agents, 'lessons.lock')], label).toEqual([
        after,
        readJson(reference.agents, 'lessons.lock'),
      ]);
      expect(readdirSync(join(user.home, '.claude/skills')), label).toEqual(
        readdirSync(join(reference.home, '.claude/skills')),
      );
      // Files that the killed run wrote must still be in the install record.
      await user.lessons('registry', 'remove', 'team');
      expect(readInstalledFiles(user.agents), label).toEqual(remaining);
    };
    await Promise.all(
      [0, 1].map(async () => {
        for (let point = points.pop(); point; point = points.pop()) await checkPoint(point);
      }),
    );
  }

  test('at 100 points of an install, each item is whole or absent, and a rerun converges', async () => {
    const files = { ...createVersion(1), ...generateSkills(4) };
    const { url } = server.host('install/team', files);
    await killAtSeededPoints({
      template: createFixtureDirectory({ '.claude/x': '' }),
      args: [url],
      before: {},
      after: toInstalledFiles(files),
      remaining: {},
      seed: 1,
    });
  });

  test("at 100 points of an update, each item is old or new, and the user's files survive", async () => {
    const { url, dir, push } = server.host('update/team', createVersion(1));
    const user = createUser(createFixtureDirectory({ '.claude/x': '' }));
    await user.lessons('sync', url);
    writeFiles(user.agents, USER_FILES);
    commitFiles(dir, { lessons: null, skills: null, ...createVersion(2) });
    push();
    const [before, after] = [1, 2].map((n) => ({ ...toInstalledFiles(createVersion(n)), ...USER_FILES }));
    await killAtSeededPoints({ template: user.home, args: [], before, after, remaining: USER_FILES, seed: 2 });
  });
});

test('a truncated download leaves everything working, and the next sync succeeds', async () => {
  const { url, dir, push } = server.host('cut/team', createVersion(1));
  const { lessons, json, agents } = createUser();
  await lessons('sync', url);
  commitFiles(dir, generateSkills(3));
  push();
  server.alter = (body, { method }) => (method === 'POST' ? body.subarray(0, body.length >> 1) : body);
  const truncated = await lessons('sync');
  server.alter = undefined;
  expect([truncated.status, readInstalledFiles(agents), (await json('search', 'changed'))[0].id]).toEqual([
    1,
    toInstalledFiles(createVersion(1)),
    'git/changed',
  ]);
  expect(listChanges(await json('sync'))).toHaveLength(3);
});

describe.skipIf(process.getuid?.() !== 0)('on a separate file system', () => {
  function mountTmpfs(options, dir = createTempDirectory()) {
    mkdirSync(dir, { recursive: true });
    execFileSync('mount', ['-t', 'tmpfs', '-o', options, 'tmpfs', dir]);
    onTestFinished(() => void execFileSync('umount', [dir]));
    return dir;
  }

  test('a full disk is named, leaves each item whole, and a rerun with free space converges', async () => {
    const [old, next] = [1, 2].map((seed) => generateSkills(3, { bundled: 3, seed }));
    const { url, dir, push } = server.host('full/team', old);
    const template = createUser();
    await template.lessons('sync', url);
    const [before, after] = [
      readInstalledFiles(template.agents, 'hex'),
      readInstalledFiles(createFixtureDirectory(next), 'hex'),
    ];
    commitFiles(dir, next);
    push();
    const { lessons, agents, home } = createUser(mountTmpfs('size=8m'));
    const statuses = [];
    for (let freeBytes = 0; freeBytes <= 1200 << 10; freeBytes += 100 << 10) {
      rmSync(agents, { recursive: true, force: true });
      cpSync(template.agents, agents, { recursive: true });
      const { bavail, bsize } = statfsSync(home);
      writeFileSync(join(home, 'filler'), Buffer.alloc(bavail * bsize - freeBytes));
      const { status, stdout, stderr } = await lessons('sync');
      statuses.push(status);
      if (status !== 0) expect(stdout + stderr).toMatch(/no space left/i);
      const actual = readInstalledFiles(agents, 'hex');
      for (const installPath of new Set(Object.keys(after).map(getInstallPath)))
        expect([filterByInstallPath(before, installPath), filterByInstallPath(after, installPath)]).toContainEqual(
          filterByInstallPath(actual, installPath),
        );
      rmSync(join(home, 'filler'));
      expect([(await lessons('sync')).status, readInstalledFiles(agents, 'hex')]).toEqual([0, after]);
    }
    expect([statuses[0], statuses.at(-1)]).toEqual([1, 0]);
  });

  test('a project, or a skills directory, on another disk is synced with nothing left behind', async () => {
    const upstream = createFixtureDirectory(createVersion(1));
    const { lessons, agents } = createUser();
    const cwd = mountTmpfs('size=8m');
    mountTmpfs('size=8m', join(agents, 'skills'));
    for (const n of [1, 2]) {
      writeFiles(upstream, { lessons: null, skills: null, ...createVersion(n) });
      for (const [home, flags] of [
        [join(cwd, '.agents'), ['--project', '--update']],
        [agents, []],
      ]) {
        expect((await lessons('sync', upstream, '--name', 'team', ...flags, { cwd })).status).toBe(0);
        expect(readInstalledFiles(home)).toEqual(toInstalledFiles(createVersion(n)));
        expect(readdirSync(home, { recursive: true }).filter((path) => path.includes('staging'))).toEqual([]);
      }
    }
  });

  test('search sees a new local lesson where the home is read-only', async () => {
    const { json, agents, home } = createUser(mountTmpfs('size=8m'));
    await json('sync');
    writeFiles(agents, { 'lessons/mine.md': renderLesson('Zebra') });
    execFileSync('mount', ['-o', 'remount,ro', home]);
    expect((await json('search', 'zebra stash')).map(({ source }) => source)).toEqual(
      expect.arrayContaining(['user', 'starter']),
    );
  });
});
