import { expect, test } from 'vitest';
import { applyChanges } from '../../src/capture/edit/changes.ts';
import { buildTriggers } from '../../src/capture/triggers/build-triggers.ts';
import { createItem, createShellCall, getOutcome } from '../match/support.ts';

test.each([
  ['git push -f|--force', ['git push -f', 'git push origin --force'], 'git push'],
  ['npm install|i', ['npm install', 'npm i x'], 'npm test'],
  ['docker volume remove|rm', ['docker volume rm x'], 'docker volume ls'],
  ['git log|head', ['git log | head'], 'git log'],
  ['pg_dump|psql', ['pg_dump | psql'], 'psql'],
])('the trigger %j denies what it names', async (trigger, deniedLines, quietLine) => {
  const { match, examples } = buildTriggers({ trigger: [trigger], action: 'block' });
  for (const line of [...deniedLines, ...examples.fires])
    expect(await getOutcome(match, createShellCall(line))).toBe('block');
  expect(await getOutcome(match, createShellCall(quietLine))).toBe('quiet');
});

test('a flag given as `unless` does not become an exception of a rule on files', () => {
  const text = '---\nmatch:\n  calls:\n    - command: make\n    - path: gen/**\n---\n# A\n';
  const item = createItem({ calls: [{ command: 'make' }, { path: 'gen/**' }] });
  expect(applyChanges(text, item, { unless: ['-v'] })).toBe(text.replace('make\n', 'make\n      unless: [-v]\n'));
});
