import { expect, test } from 'vitest';
import { renderChangeSections } from '../../src/library/changes/markdown.ts';
import { describeChange } from '../../src/publish/changes.ts';

const GUARD = 'action: block\nmatch:\n  calls: [{command: git push}]';
const NEWLY_DENIES = '- **Newly denies calls** (block): `a`';
const MAY_WEAKEN = '- **May weaken a guard**: `a`';

function createVersion(frontmatter) {
  const bytes = new TextEncoder().encode(`---\n${frontmatter}\n---\n# A\n`);
  const found = { type: 'lesson', id: 'a', main: 'lessons/a.md', files: [{ from: 'lessons/a.md', path: 'a.md' }] };
  return { found, snapshot: { files: new Map(), read: async () => bytes } };
}

async function renderChange(before, after) {
  const change = await describeChange(createVersion(before), createVersion(after), new Set(['lessons/a.md']));
  return renderChangeSections({ changes: [change], configChanged: false }).join('\n');
}

test.each([
  ['a new `when`', GUARD, `${GUARD}\nwhen: {os: windows}`, [MAY_WEAKEN]],
  ['a new `args`', GUARD, GUARD.replace('push', 'push, args: main'), [MAY_WEAKEN]],
  ['a new `scope`', GUARD, `${GUARD}\nscope: [shop]`, [MAY_WEAKEN]],
  ['a lower action', GUARD, GUARD.replace('block', 'ask'), [MAY_WEAKEN]],
  ['a removed `finish` rule', `${GUARD}\n  finish: [{edited: '*.ts'}]`, GUARD, [MAY_WEAKEN]],
  ['a removed `when`', `${GUARD}\nwhen: {os: windows}`, GUARD, [NEWLY_DENIES]],
  ['another command', GUARD, GUARD.replace('push', 'pull'), [NEWLY_DENIES, MAY_WEAKEN]],
  ['a list of one command', GUARD, GUARD.replace('git push', '[git push]'), []],
])('the summary classifies %s', async (_, before, after, expected) => {
  expect((await renderChange(before, after)).match(/^- \*\*.*/gm) ?? []).toEqual(expected);
});

test('the summary names the scope', async () => {
  expect(await renderChange(GUARD, `${GUARD}\nscope: [acme/shop]`)).toContain('  - only in `acme/shop`');
});
