import { existsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getStats } from '../../src/api/stats.ts';
import { createInProcessConversation, renderKeywordLesson, STASH } from '../hosts/support.ts';
import { writeFiles } from '../support/files.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createUser } from '../support/user.ts';
import { getWeekAgo, writeConversation } from './support.ts';

function createHistory(conversations) {
  const user = createUser();
  writeFiles(join(user.agents, 'lessons'), {
    'stash.md': STASH,
    'curl.md': renderLesson('Curl', 'match: {calls: [{command: curl}]}'),
    'plain.md': renderLesson('Plain'),
    'old.md': renderKeywordLesson('Old', 'old'),
    'new.md': renderKeywordLesson('New', 'new'),
  });
  for (const name of ['stash.md', 'old.md']) utimesSync(join(user.agents, 'lessons', name), 1, 1);
  for (const [index, [id, outcome, ageDays]] of conversations.entries())
    writeConversation(user, index, `user:${id}`, outcome, ageDays);
  return { ...user, getStats: (options) => getStats({ userFolder: user.home, cwd: user.home, ...options }) };
}

const repeat = (count, ...conversation) => Array(count).fill(conversation);

test.each([
  ['four overrides', repeat(4, 'stash', 'overridden'), []],
  ['as many follows as overrides', [...repeat(3, 'stash', 'overridden'), ...repeat(3, 'stash', 'followed')], []],
  [
    'overrides in most pauses',
    [...repeat(3, 'stash', 'overridden'), ...repeat(2, 'stash', 'followed')],
    ['lessons edit user:stash'],
  ],
  ['overrides long ago', repeat(5, 'stash', 'overridden', 100), []],
  ['four recurrences', repeat(4, 'curl', 'recurred'), []],
  ['five recurrences', repeat(5, 'curl', 'recurred'), ['lessons edit user:curl --action pause']],
  ['five recalls', repeat(5, 'plain', 'recalled'), ['lessons edit user:plain']],
  ['a short history', repeat(10, 'curl', 'resolved'), []],
  ['a long history with little recent use', [['curl', 'resolved', 100], ...repeat(9, 'plain', 'resolved')], []],
  [
    'a long history',
    [['curl', 'resolved', 100], ...repeat(10, 'plain', 'resolved')],
    ['lessons archive user:curl', 'lessons archive user:old'],
  ],
])('recommendations after %s', async (_, conversations, expected) => {
  const { recommendations } = await createHistory(conversations).getStats();
  expect(recommendations.map(({ command }) => command.replaceAll("'", ''))).toEqual(expected);
});

test('a candidate that recurs is recommended for review', async () => {
  const { agents, getStats } = createHistory([]);
  const writeCandidate = (conversations) =>
    writeFiles(agents, {
      '.lessons/candidates/pending/a.md': `---\ntier: 2\nlesson: {body: Text}\ngist: a\nconversations: [${conversations}]\nprojects: []\n---\n`,
    });
  writeCandidate('a, b');
  expect((await getStats()).recommendations).toEqual([]);
  writeCandidate('a, b, c');
  expect((await getStats()).recommendations).toMatchObject([{ kind: 'review', command: 'lessons review' }]);
});

test('`since`, `registry` and `id` narrow the report', async () => {
  const { getStats } = createHistory([
    ['curl', 'resolved', 42],
    ['curl', 'recurred'],
    ['stash', 'followed'],
  ]);
  const { overall } = await getStats({ since: '30d' });
  expect(overall).toMatchObject({
    conversations: 2,
    lessons: [{ id: 'user:curl', advised: 1, bytes: 100 }, { paused: 1 }],
  });
  expect((await getStats({ registry: 'project' })).overall).toEqual({ conversations: 0, lessons: [] });
  expect(await getStats({ id: 'curl' })).toMatchObject({
    overall: { lessons: [{ advised: 2 }] },
    weeks: [
      { week: getWeekAgo(6), outcomes: { resolved: 1 } },
      { week: getWeekAgo(0), outcomes: { recurred: 1 } },
    ],
  });
  for (const since of ['30', '2026-02-31', '1m'])
    await expect(getStats({ since })).rejects.toMatchObject({ code: 'usage' });
  await expect(getStats({ registry: 'taem' })).rejects.toMatchObject({ code: 'unknown-registry' });
});

test('the printed report leads with a command that works', async () => {
  const { lessons, getStats } = createHistory(repeat(5, 'curl', 'recurred'));
  const { stdout } = await lessons('stats');
  expect(stdout).toMatch(/^What to do\n.*5 of 5.*\n +lessons edit.*user:curl +advised 5 +recurred 5 +500 B +\d{4}-/s);
  expect((await lessons(...stdout.split('\n')[2].trim().replaceAll("'", '').split(' ').slice(1))).status).toBe(0);
  expect((await getStats()).recommendations).toEqual([]);
});

test.each([
  ['claude', 'PreToolUse', 'Skill', 'skill'],
  ['gemini', 'BeforeTool', 'activate_skill', 'name'],
  ['opencode', 'PreToolUse', 'skill', 'name'],
])('an installed skill counts when %s loads it', async (host, eventName, tool_name, parameter) => {
  const { send, agents, home, project } = createInProcessConversation(host, {});
  const loadSkill = (name) => send(eventName, { tool_name, tool_input: { [parameter]: name } });
  writeFiles(agents, { 'skills/pdf/SKILL.md': renderSkill('pdf') });
  writeFiles(project, { '.agents/skills/deploy/SKILL.md': renderSkill('deploy') });
  await loadSkill('unknown');
  expect(existsSync(join(agents, '.lessons/conversations'))).toBe(false);
  for (const name of ['pdf', 'deploy', 'pdf']) await loadSkill(name);
  expect((await send('Stop')).stdout).toBe('');
  expect((await getStats({ userFolder: home, cwd: home })).overall.lessons).toMatchObject([
    { id: 'skill:user:pdf', invoked: 2 },
    { id: 'skill:project:deploy', invoked: 1 },
  ]);
});
