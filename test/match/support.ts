import vm from 'node:vm';
import { matchEntries } from '../../src/match/match.ts';

export const createItem = (match, overrides = {}) => ({
  id: 'a',
  type: 'lesson',
  title: 'A',
  description: '',
  tags: [],
  status: 'active',
  priority: 5,
  confidence: 1,
  action: 'advise',
  scope: [],
  match,
  ...overrides,
});

export const createMatchInput = (match, overrides = {}) => ({ item: createItem(match, overrides), data: null });
export const createShellCall = (command) => ({ kind: 'call', tool: 'Bash', command });
export const createPrompt = (text) => ({ kind: 'prompt', text });
export const createIndexSource = (bytes) => ({
  size: bytes.length,
  read: (offset, length) => bytes.subarray(offset, offset + length),
});
const script = new vm.Script('globalThis.guardedSearch()');
export function runWithTimeout(search) {
  globalThis.guardedSearch = search;
  return script.runInThisContext({ timeout: 200 });
}

/** What a blocking lesson with these triggers does: `block`, `advise` or `quiet`. */
export async function getOutcome(match, observation, overrides = {}) {
  const { matches, problems } = await matchEntries(
    [createMatchInput(match, { action: 'block', ...overrides })],
    [observation],
  );
  if (problems[0]) throw new Error(problems[0].reason);
  return matches[0]?.action ?? 'quiet';
}
