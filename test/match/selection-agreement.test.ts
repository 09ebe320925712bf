import { expect, test } from 'vitest';
import { createConversation, renderKeywordLesson } from '../hosts/support.ts';
import { renderLesson } from '../support/items.ts';

const lessons = Object.fromEntries(
  [...'abcdefgh'].map((id, index) => [`${id}.md`, renderKeywordLesson(id, 'alpha', `priority: ${1 + (index % 4)}`)]),
);
lessons['low.md'] = renderKeywordLesson('low', 'alpha', 'priority: 9\nconfidence: 0.2');
lessons['guard.md'] = renderLesson('guard', 'action: pause\nmatch:\n  calls: [{command: frob}]');

test.each([
  ['maxLessonsPerInjection', 'echo alpha', {}, ['d', 'h', 'c']],
  ['maxLessonsPerSession', 'echo alpha', { LESSONS_MAX_LESSONS_PER_SESSION: '2' }, ['d', 'h']],
  ['injectionBudgetBytes', 'echo alpha', { LESSONS_INJECTION_BUDGET_BYTES: '10' }, []],
  ['another lesson denies', 'frob alpha', {}, ['guard']],
])('`match` marks what the hook omits because of: %s', async (reason, command, env, expectedIds) => {
  const conversation = createConversation('claude', lessons);
  const matches = await conversation.json('match', command, { env });
  const { denied, advised } = await conversation.shell(command, {}, env);
  expect([...denied, ...advised]).toEqual(expectedIds);
  expect(matches.filter(({ injected }) => injected).map(({ id }) => id)).toEqual(expectedIds);
  expect(matches.map(({ id }) => id)).not.toContain('low');
  expect(matches.at(-1)).toMatchObject({ id: 'e', injected: false, omissionReason: expect.stringContaining(reason) });
});

test('the text output of `match` marks omitted lessons', async () => {
  const { stdout } = await createConversation('claude', lessons).lessons('match', 'echo alpha');
  expect(stdout.match(/not injected: it exceeds `maxLessonsPerInjection`/g)).toHaveLength(5);
  expect(stdout).toContain('its confidence is below `minConfidence`');
});
