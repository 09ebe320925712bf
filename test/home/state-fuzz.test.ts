// The files that this program writes for itself may be damaged, or come from another version.
import { writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listUpdates } from '../../src/api/log.ts';
import { syncRegistries } from '../../src/api/sync.ts';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { listProjectNames } from '../../src/home/project-names.ts';
import { getRevokedItemsFile } from '../../src/home/revoked-items.ts';
import { describeHeldChanges, listHeldChanges, takeHeldNotice } from '../../src/hosts/held-notice.ts';
import { listRevokedItems } from '../../src/library/revocations/revoked-items.ts';
import { generateCorruptLog, generateCorruptText, generateCorruptValue } from '../support/corrupt.ts';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { readJson } from '../support/team.ts';

const RUNS = { seed: 11, numRuns: Number(process.env.FUZZ_RUNS ?? 50) };
const ITEM = { type: 'lesson', id: 'a' };

test('an intact held change is listed beside damaged ones', () => {
  const { user } = resolveWorkspace({ userFolder: createTempDirectory() });
  const change = { ...ITEM, registry: 'team', digest: 'd', reason: 'A guard', installed: { digest: 'c', files: [] } };
  const property = fc.property(generateCorruptValue(change), (damaged) => {
    const changes = [{ ...change, id: 'intact' }, damaged];
    writeFiles(user.state, { 'held.json': JSON.stringify({ format: '1', changes }), 'held-announced': '' });
    expect(describeHeldChanges(listHeldChanges(user))).toMatch(/^.*team:intact.*$/);
    expect(takeHeldNotice(user)).toContain('team:intact');
  });
  fc.assert(property, RUNS);
});

test('a damaged update log yields its intact entries, and only entries that can be printed', async () => {
  const options = { userFolder: createTempDirectory(), cwd: createTempDirectory() };
  const entry = {
    ...{
      time: '2026-01-01T00:00:00.000Z',
      home: 'user',
      registry: 'team',
      commit: 'c',
      unattended: false,
      byAgent: false,
    },
    ...{ changes: [{ ...ITEM, action: 'revoked', reason: 'Wrong' }], undo: 'lessons sync x' },
  };
  const property = fc.asyncProperty(generateCorruptLog([entry, entry]), async (log) => {
    writeFiles(resolveWorkspace(options).user.state, { 'updates.jsonl': log + JSON.stringify(entry) });
    const entries = await listUpdates(options);
    expect(entries).toContainEqual(entry);
    for (const { time, registry, commit, undo, changes } of entries) {
      const changeTexts = changes.flatMap(({ action, id, reason }) => [action, id, reason ?? '']);
      for (const text of [time, registry, commit ?? '', undo ?? '', ...changeTexts]) expect(text).toBeTypeOf('string');
    }
  });
  await fc.assert(property, RUNS);
});

test('an intact revoked item is listed beside damaged ones', async () => {
  const config = JSON.stringify({ revoked: [{ id: 'a', reason: 'Wrong' }] });
  const source = createFixtureDirectory({
    'lessons/a.md': '# A',
    'lessons/b.md': '# B',
    'lessons.config.json': config,
  });
  const options = { userFolder: createTempDirectory(), cwd: createTempDirectory() };
  await syncRegistries({ ...options, source, name: 'team' });
  const workspace = resolveWorkspace(options);
  const saved = readJson(getRevokedItemsFile(workspace.user));
  const [intact] = saved.items;
  const property = fc.property(generateCorruptValue(intact), (damaged) => {
    writeFileSync(getRevokedItemsFile(workspace.user), JSON.stringify({ ...saved, items: [damaged, intact] }));
    expect(listRevokedItems(workspace).at(-1)).toMatchObject({ ...intact, reason: 'Wrong' });
  });
  fc.assert(property, RUNS);
});

test('a git config of any text yields the intact remote, and no credentials', () => {
  const root = createFixtureDirectory({ '.git/HEAD': 'ref: refs/heads/main\n' });
  const origin = '[remote "origin"]\n\turl = https://me:s3cret@example.com/acme/shop.git\n';
  const property = fc.property(generateCorruptText('[remote "b"]\n\turl = git@example.com:a/b.git'), (text) => {
    writeFiles(root, { '.git/config': `${text}\n${origin}` });
    const names = listProjectNames(resolveWorkspace({ cwd: root }));
    expect(names).toContain('acme/shop');
    expect(names.join()).not.toContain('s3cret');
  });
  fc.assert(property, RUNS);
});
