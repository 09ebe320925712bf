import { expect, test } from 'vitest';
import schema from '../../schemas/config.schema.json' with { type: 'json' };
import { getHistoryAfterCompaction, selectLessons } from '../../src/match/select.ts';
import { createItem } from './support.ts';

const defaults = Object.fromEntries(
  Object.entries(schema.properties).map(([key, property]) => [key, property.default]),
);
const emptyHistory = { shown: [], spentPauses: [] };
const createMatch = (key, { action = 'advise', trigger = 'keywords', body = 'Do it.', ...more } = {}) => ({
  item: createItem({}, { title: key, ...more }),
  data: { key, source: key, body, path: `/${key}.md` },
  action,
  trigger,
});
const runSelection = (matches, settings = {}, history = {}) =>
  selectLessons(matches, { ...emptyHistory, ...history }, { ...defaults, ...settings });
const getShownKeys = ({ shown }) => shown.map(({ key }) => key);
const ranked = [3, 9, 5, 7].map((priority) => createMatch(`p${priority}`, { priority }));

test('selects the highest priorities first, each once', () => {
  const first = runSelection(ranked);
  expect(getShownKeys(first)).toEqual(['p9', 'p7', 'p5']);
  expect(first.text).toMatch(/p9.*p7.*p5/s);
  expect(getShownKeys(runSelection(ranked, {}, { shown: first.shown }))).toEqual(['p3']);
});

test('applies the thresholds and the session limit', () => {
  expect(getShownKeys(runSelection(ranked, { minPriority: 7 }))).toEqual(['p9', 'p7']);
  expect(
    getShownKeys(runSelection([createMatch('a', { confidence: 0.4 }), createMatch('b', { confidence: 0.5 })])),
  ).toEqual(['b']);
  const shown = ['advice', 'always', 'denial'].map((as) => ({ key: as, priority: 5, as }));
  expect(getShownKeys(runSelection(ranked, { maxLessonsPerSession: 2 }, { shown }))).toEqual(['p9']);
});

test('a lesson that did not fit is not marked as shown', () => {
  expect(
    getShownKeys(
      runSelection([createMatch('a', { body: 'x'.repeat(900) }), createMatch('b')], { injectionBudgetBytes: 300 }),
    ),
  ).toEqual(['b']);
});

test('always lessons have a budget of their own', () => {
  const always = ['a', 'b', 'c', 'd'].map((key) => createMatch(key, { trigger: 'always' }));
  expect(getShownKeys(runSelection([...ranked, ...always], { injectionBudgetBytes: 400 }))).toEqual([
    'a',
    'b',
    'c',
    'd',
    'p9',
    'p7',
    'p5',
  ]);
});

test.each(['pause', 'block'])('only `enabled` switches off %s', (action) => {
  const matches = [createMatch('a', { action, priority: 1, confidence: 0 })];
  const zeroLimits = {
    autoInclude: false,
    injectionBudgetBytes: 0,
    maxLessonsPerInjection: 0,
    maxLessonsPerSession: 0,
    minPriority: 10,
  };
  const shown = [{ key: 'a', priority: 1, as: 'advice' }];
  expect(runSelection(matches, zeroLimits, { shown })).toMatchObject({
    denial: action,
    text: expect.stringContaining('Do it.'),
  });
  expect(runSelection([...matches, ...ranked], { enabled: false })).toEqual({ text: '', shown: [], paused: [] });
});

test('autoInclude switches off advice', () => {
  expect(runSelection([...ranked, createMatch('a', { trigger: 'always' })], { autoInclude: false }).text).toBe('');
});

test('one denial spends all pauses of a call, and its repeat gets the deferred advice', () => {
  const pauses = Array.from({ length: 40 }, (_, n) =>
    createMatch(`pause${n}`, { action: 'pause', body: 'x'.repeat(500) }),
  );
  const matches = [...pauses, createMatch('advice', { priority: 9 })];
  const first = runSelection(matches);
  expect(getShownKeys(first)).not.toContain('advice');
  const repeat = runSelection(matches, {}, { shown: first.shown, spentPauses: first.paused });
  expect([first.denial, repeat.denial, getShownKeys(repeat)[0]]).toEqual(['pause', undefined, 'advice']);
});

test('a block wins over a pause, and does not spend it', () => {
  const selection = runSelection(
    [createMatch('a', { action: 'pause', priority: 9 }), createMatch('b', { action: 'block' })],
    {},
    { spentPauses: ['b'] },
  );
  expect(selection).toMatchObject({ denial: 'block', paused: [], shown: [{ key: 'b' }] });
});

test('compaction resets pauses, always lessons and high priorities', () => {
  const { shown } = runSelection([...ranked, createMatch('a', { trigger: 'always' })]);
  const history = getHistoryAfterCompaction({ shown, spentPauses: ['x'] }, defaults);
  expect([getShownKeys(history), history.spentPauses]).toEqual([['p5'], []]);
});

test('a skill is a one-line pointer', () => {
  const { text } = runSelection([
    createMatch('s', { type: 'skill', name: 'repl', description: 'Runs\ncode', body: 'long' }),
  ]);
  expect(text).toContain('file "/s.md"\n| # Skill repl: Runs code\n[lessons:end]');
});
