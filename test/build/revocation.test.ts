import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { build, validate } from '../../src/api/index.ts';
import { parseRevocations } from '../../src/format/read-revocations.ts';
import { parseRegistryConfig } from '../../src/lint/levels.ts';
import { generateCorruptValue } from '../support/corrupt.ts';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository } from '../support/git.ts';
import { renderLesson, renderSkill } from '../support/items.ts';

const DIGEST = `sha256:${'0'.repeat(64)}`;
const FILES = {
  'lessons/git/stash.md': renderLesson('Stash', 'action: block\nmatch:\n  calls: [{command: git stash}]'),
  'skills/tidy/SKILL.md': renderSkill('tidy'),
};
const renderConfig = (...revoked) => ({
  'lessons.config.json': `{ "revoked": [\n${revoked.map((entry) => JSON.stringify(entry)).join(',\n')}\n] }`,
});
const validateRevocations = async (cwd) =>
  (await validate(['.'], { cwd })).diagnostics.filter(({ rule }) => rule.endsWith('-revocation'));

test.each([
  ['comments and trailing commas', '{ // Why\r\n"revoked": [{ "id": " a ", "reason": "R" },], }', ['a'], undefined],
  ['an error in another key', '{ "rules": 1, "revoked": [{ "id": "a", "reason": "R" }] }', ['a'], undefined],
  [
    'the key twice',
    '{ "revoked": [{ "id": "a", "reason": "R" }], "revoked": [{ "id": "b", "reason": "R" }] }',
    ['a', 'b'],
    undefined,
  ],
  ['an empty file', '', [], undefined],
  ['no reason', '{ "revoked": [{ "id": "a" }] }', ['a'], 'no "reason"'],
  ['an unknown key', '{ "revoked": [{ "id": "a", "reason": "R", "by": "me" }] }', ['a'], 'unknown key "by"'],
  ['a misspelled digest key', `{ "revoked": [{ "id": "a", "reason": "R", "digets": "${DIGEST}" }] }`, [], 'is ignored'],
  ['an abbreviated digest', '{ "revoked": [{ "id": "a", "reason": "R", "digest": "sha256:00" }] }', [], 'is ignored'],
  ['a bare id', '{ "revoked": ["a"] }', [], 'without an "id"'],
  ['an object for the list', '{ "revoked": { "id": "a" } }', undefined, 'must be a list'],
  ['a misspelled list key', '{ "revoke": [] }', undefined, 'Did you mean "revoked"'],
  ['truncated JSON', '{ "revoked": [', undefined, 'not JSON'],
  ['deep nesting', `{ "revoked": ${'['.repeat(50_000)}`, undefined, 'more than 32 levels'],
  ['over 4 MiB', `{}${' '.repeat(4 * 1024 * 1024)}`, undefined, 'larger than 4 MiB'],
])('reads a config with %s', (_, text, ids, message) => {
  const { revoked, errors } = parseRevocations(text, 'config');
  expect(revoked?.map(({ id }) => id)).toEqual(ids);
  expect(errors.map((error) => error.message)).toEqual(message ? [expect.stringContaining(message)] : []);
});

test('a corrupt config gives only well-formed revocations and includes, or a clear error', () => {
  const config = {
    includes: [{ name: 'kit', source: 'acme/kit', commit: 'a'.repeat(40), only: ['pdf'] }],
    revoked: [{ id: 'a', reason: 'R', digest: DIGEST }],
  };
  const checkConfig = (value, length) => {
    const text = JSON.stringify(value).slice(0, length);
    const { revoked, errors } = parseRevocations(text, 'config');
    if (!revoked) expect(errors).toHaveLength(1);
    for (const { id, reason, digest = DIGEST } of revoked ?? [])
      expect([typeof id, typeof reason, digest]).toEqual(['string', 'string', DIGEST]);
    let includes = [];
    try {
      includes = parseRegistryConfig(text, 'config', 'includes').includes ?? [];
    } catch (error) {
      expect(error.code).toBe('bad-config');
    }
    for (const { commit } of includes) expect(commit).toMatch(/^[0-9a-f]{40}$/);
  };
  fc.assert(fc.property(generateCorruptValue(config), fc.integer({ min: 0, max: 3000 }), checkConfig), {
    seed: 1,
    numRuns: 300,
  });
});

test("`validate` rejects a missing reason and an id that no item ever had, and accepts a deleted item's", async () => {
  const dir = createRepository({ ...FILES, 'lessons/old.md': renderLesson('Old') });
  const entries = ['old', 'skill:tidy', 'git/stahs', 'stash', 'lesson:tidy'].map((id) => ({ id, reason: 'Wrong' }));
  commitFiles(dir, { 'lessons/old.md': null, ...renderConfig(...entries, { id: 'git/stash' }) });
  const suggestion = 'Did you mean "git/stash"?';
  expect(await validateRevocations(dir)).toMatchObject([
    { line: 4, severity: 'error', rule: 'unknown-revocation', remedy: suggestion },
    { line: 5, severity: 'error', remedy: suggestion },
    { line: 6, severity: 'error' },
    { line: 7, severity: 'error', rule: 'invalid-revocation' },
  ]);
  const withoutHistory = createFixtureDirectory({ ...FILES, ...renderConfig(entries[0]) });
  expect(await validateRevocations(withoutHistory)).toMatchObject([{ severity: 'warning' }]);
});

test("a pull request's summary lists added and withdrawn revocations", async () => {
  const cwd = createRepository({ ...FILES, ...renderConfig({ id: 'tidy', reason: 'Old' }) });
  writeFiles(cwd, renderConfig({ id: 'git/stash', reason: '@all <b>' }, { id: 'tidy', digest: DIGEST, reason: 'New' }));
  const { summary } = await validate(['.'], { cwd, base: 'HEAD' });
  expect(summary.split('\n').filter((line) => line.startsWith('- **'))).toEqual([
    '- **Revokes a guard, without review by subscribers**: `git/stash`, because `@all <b>`',
    `- **Revokes**: \`tidy\` at \`${DIGEST}\` (neither side of this change has that version), because \`New\``,
    '- **Withdraws the revocation**: `tidy`',
  ]);
});

test('a build carries the list, offers no revoked item, and fails on an invalid entry', async () => {
  const revoked = [{ id: 'tidy', reason: 'Deletes <files>' }];
  const [dir, out] = [createFixtureDirectory({ ...FILES, ...renderConfig(...revoked) }), createTempDirectory()];
  const readOutput = (path) => readFileSync(join(out, path), 'utf8');
  await build({ dir, out, site: true });
  expect(JSON.parse(readOutput('.well-known/agent-skills/index.json')).skills).toEqual([]);
  expect(readOutput('skills/tidy.html')).toMatch(/Revoked.*Deletes &(lt|#60);files.*sha256:/s);
  expect(readOutput('skills/tidy.html')).not.toMatch(/--only|>Install</);
  expect(JSON.parse(readOutput('manifest.json')).revoked).toEqual(revoked);
  expect(await build({ dir: writeFiles(dir, renderConfig({ id: 'tidy' })), out })).toMatchObject({
    out: null,
    diagnostics: [{ rule: 'invalid-revocation' }],
  });
});
