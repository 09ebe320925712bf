import { expect, test } from 'vitest';
import { composeLesson } from '../../src/capture/add/compose.ts';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { assertNoCredentialInNames } from '../../src/propose/assert-shareable.ts';
import { readProposals, saveProposal } from '../../src/propose/records.ts';
import { execGit } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { createContributor, createRegistry, renderLongLesson, TOKEN } from './support.ts';

const VALUE = 'k7Qw2Zp9Xv4Tb8Hn';
const GUARD = renderLesson(
  'prod',
  'action: block\nmatch:\n  calls:\n    - command: rsync ops@db.corp.io',
  'Ask first.',
);

async function createSubscription() {
  const registry = createRegistry({ 'registry/lessons/old.md': renderLongLesson('old') });
  return { registry, user: await createContributor(registry.url) };
}
const createFiles = (texts) =>
  new Map(Object.entries(texts).map(([path, text]) => [path, { bytes: Buffer.from(text) }]));

test('add --share reports a credential, and pushes it in no file, branch name or commit subject', async () => {
  const { registry, user } = await createSubscription();
  const added = await user.json('add', '--share', '--body', `Set LDAPPASS=${VALUE} first.`);
  expect(added).toMatchObject({ retain: 'retained', redactions: [{ kind: 'credential', field: 'body', line: 1 }] });
  const history = execGit(registry.bare, 'log', '--all', '--patch', '--decorate');
  expect(history).toContain('LDAPPASS=[REDACTED]');
  expect(history).not.toMatch(new RegExp(VALUE, 'i'));
});

test('a doubtful value stops every share that no person confirms', async () => {
  const { registry, user } = await createSubscription();
  const { id, error } = await user.json('add', '--share', '--body', `Run frob ${VALUE} first.`);
  expect(error).toMatchObject({ code: 'doubtful-value', hint: expect.stringContaining(`lessons propose ${id}`) });
  const { status, stderr } = await user.lessons('propose', id, '--yes');
  expect([status, stderr]).toEqual([1, expect.stringContaining('may be a credential')]);
  expect((await user.lessons('propose', id, '--dry-run')).stdout).toContain('not redacted possible credential');
  expect(registry.branches()).toEqual([]);
});

test.each([
  { body: `Run frob ${VALUE} first.` },
  { name: `frob-${VALUE.toLowerCase()}`, body: `The password is ${VALUE}.` },
])('the id of %j omits the value', async (input) => {
  expect((await composeLesson(input, { byAgent: false })).slug).not.toContain(VALUE.toLowerCase().slice(0, 6));
});

test.each([
  ['use-maple-harbor-8', { '': 'DB_PASSWORD=Maple#Harbor#8' }],
  ['deploy', { 'SKILL.md': 'Deploy.', [`${TOKEN}.txt`]: '' }],
])('a credential in the id %s or in a file name is rejected', async (id, texts) => {
  const files = createFiles(texts);
  await expect(assertNoCredentialInNames(id, files, new Map())).rejects.toMatchObject({ code: 'credential-in-name' });
  await expect(assertNoCredentialInNames(id, files, files)).resolves.toBeUndefined();
});

test.each([
  ['as written', GUARD],
  ['redacted by 0.1.0', GUARD.replace('ops@db.corp.io', '[EMAIL]')],
])("the author's guard still blocks after a merge with its trigger %s", async (_, mergedText) => {
  const { registry, user } = await createSubscription();
  user.write({ 'lessons/prod.md': GUARD });
  const { branch } = await user.propose('prod');
  expect(registry.show(branch, 'registry/lessons/prod.md')).toBe(GUARD);
  const home = resolveWorkspace({ cwd: user.home, userFolder: user.home }).user;
  const [proposal] = readProposals(home);
  const merged = createFiles({ '': mergedText });
  saveProposal(home, { ...proposal, sent: { ...proposal.sent, shared: merged, pushed: merged } });
  registry.change({ 'registry/lessons/prod.md': mergedText });

  await user.sync();
  expect(user.read('lessons/prod.md')).toBe(mergedText === GUARD ? undefined : GUARD);
  expect(await user.json('match', '--command', 'rsync ops@db.corp.io')).toMatchObject([{ action: 'block' }]);
});
