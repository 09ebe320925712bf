import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { BucketReader } from '../../src/store/bucket-file.ts';
import { createSeededRandom } from '../bench/corpus.ts';
import { createSubscriber } from './support.ts';

const createSkill = (name, keys = '') => `---\nname: ${name}\ndescription: About ${name}\n${keys}---\nText.\n`;
const FILES = {
  'registry/lessons/a.md': '# A\n',
  'registry/lessons/b.md': '# B\n',
  'registry/skills/pdf/SKILL.md': createSkill('pdf', 'depends: [own]\n'),
  'registry/skills/pdf/notes.md': 'Notes.\n',
};
const getMemoFile = (user) => join(user.agents, '.lessons/cache/sync.memo');
const remove = (...path) => rmSync(join(...path), { recursive: true, force: true });

async function createMemoizedSubscriber() {
  const user = await createSubscriber(FILES, { own: { '.claude/settings.json': '{}' } });
  await user.sync();
  expect(existsSync(getMemoFile(user))).toBe(true);
  return user;
}

test.each([false, true])('a sync without changes parses no item (after an update: %s)', async (isUpdated) => {
  const user = await createMemoizedSubscriber();
  if (isUpdated) MUTATIONS['an update'](user);
  await user.sync();
  const readItems = vi.spyOn(BucketReader.prototype, 'readItems');
  for (const args of [[], ['--unattended'], ['--dry-run']])
    expect(await user.sync(...args)).toEqual([3, expect.stringMatching(/missing-dependency/)]);
  expect(readItems).not.toHaveBeenCalled();
  readItems.mockRestore();
});

const editConfig = (user, edit) => {
  const file = join(user.agents, 'lessons.json');
  const config = JSON.parse(readFileSync(file, 'utf8'));
  edit(config);
  writeFileSync(file, JSON.stringify(config));
};
const MUTATIONS = {
  'an edit of the same size': (user) => user.edit({ 'lessons/team/a.md': '# Z\n' }),
  'a deleted lesson': (user) => remove(user.agents, 'lessons/team/a.md'),
  'a deleted file of a skill': (user) => remove(user.agents, 'skills/pdf/notes.md'),
  'a new mode': (user) => chmodSync(join(user.agents, 'skills/pdf/SKILL.md'), 0o755),
  'a deleted link': (user) => remove(user.home, '.claude/skills/pdf'),
  'a replaced link': (user) => {
    remove(user.home, '.claude/skills/pdf');
    mkdirSync(join(user.home, '.claude/skills/pdf'));
  },
  'a deleted lock': (user) => remove(user.agents, 'lessons.lock'),
  'a deleted install record': (user) => remove(user.agents, '.lessons/installed.json'),
  'a new own skill': (user) => user.edit({ 'skills/own/SKILL.md': createSkill('own') }),
  'an own skill with a synced name': (user) => user.edit({ 'skills/own/SKILL.md': createSkill('pdf') }),
  'new patterns': (user) => editConfig(user, ({ registries }) => Object.assign(registries[0], { except: ['b'] })),
  'an update': (user) => user.change({ 'registry/lessons/b.md': '# B, updated\n' }),
  'a new skill': (user) => user.change({ 'registry/skills/own/SKILL.md': createSkill('own') }),
  'a removal': (user) => remove(user.upstream, 'registry/lessons/b.md'),
  'an unreadable update': (user) => user.change({ 'registry/lessons/a.md': '---\nnever closed' }),
  'a held update': (user) => user.change({ 'registry/skills/pdf/run.sh': 'true\n' }),
  'a revocation': (user) =>
    user.change({ 'lessons.config.json': JSON.stringify({ revoked: [{ id: 'b', reason: 'Wrong.' }] }) }),
};

/** Applies each mutation to two users, of whom only the first keeps the memo. */
async function expectSameAsFullSync(names, getArgs) {
  const users = [await createMemoizedSubscriber(), await createMemoizedSubscriber()];
  for (const name of names) {
    for (const user of users) MUTATIONS[name](user);
    for (const args of [getArgs(), getArgs()]) {
      remove(getMemoFile(users[1]));
      const [actual, expected] = await Promise.all(
        users.map(async (user) => [
          await user.sync(...args),
          user.installed(),
          existsSync(join(user.agents, 'lessons.lock')),
          readdirSync(join(user.home, '.claude/skills')),
        ]),
      );
      expect(actual, name).toEqual(expected);
    }
  }
}

test.each(Object.keys(MUTATIONS))('%s has the same result as without the memo', (name) =>
  expectSameAsFullSync([name], () => []),
);

test.each([1, 2, 3])('a sequence of changes has the same results as without the memo, with seed %i', (seed) => {
  const random = createSeededRandom(seed * 7919);
  const pick = (values) => values[Math.floor(random() * values.length)];
  const names = ['a new own skill', 'an own skill with a synced name'];
  while (names.length < 6) names.push(pick(Object.keys(MUTATIONS)));
  return expectSameAsFullSync(names, () => pick([[], ['--unattended']]));
});
