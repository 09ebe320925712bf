import { expect, test, vi } from 'vitest';
import { readItem } from '../../src/format/read-item.ts';
import { createIndexLoader, replayEvents } from '../../src/publish/replay.ts';
import { renderLesson } from '../support/items.ts';

test('replays share one index, which is not compiled without an event', async () => {
  const bytes = Buffer.from(renderLesson('Stash', 'match: {keywords: [stash it], calls: [{command: git stash}]}'));
  const lessons = [{ item: readItem({ type: 'lesson', id: 'stash', main: 'stash.md' }, bytes).item, file: 'stash.md' }];
  const loadIndex = vi.fn(createIndexLoader(lessons));
  await replayEvents(lessons, [], [], loadIndex);
  expect(loadIndex).not.toHaveBeenCalled();
  for (const event of [{ command: 'git stash', output: '', failed: false }, { prompt: 'Please stash it' }]) {
    const replay = await replayEvents(lessons, [event], [], loadIndex);
    expect(replay.lessons[0].fired).toBe(1);
    expect(replay).toEqual(await replayEvents(lessons, [event], []));
  }
  expect(loadIndex.mock.results[1].value).toBe(loadIndex.mock.results[0].value);
});
