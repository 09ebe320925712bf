import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { propose, show } from '../../src/api/index.ts';
import { writeFiles } from '../support/files.ts';
import { commitFiles, execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { renderLesson } from '../support/items.ts';
import { createConfig, createMachine, pinRepository } from './support.ts';

const BODY = 'Run the formatter before each commit, and read its output before you push the branch.';
const [ORIGINAL, EDITED] = [BODY, `${BODY}\nThen run the tests.`].map((body) =>
  renderLesson('Format', undefined, body),
);

let server;
beforeAll(async () => {
  server = await startGitServer();
  for (const role of ['AUTHOR', 'COMMITTER'])
    vi.stubEnv(`GIT_${role}_NAME`, 'Test').stubEnv(`GIT_${role}_EMAIL`, 'test@example.com');
});
afterAll(() => server.stop());

async function createSubscriber(name) {
  const kit = server.host(`${name}-kit`, { 'lessons/format.md': ORIGINAL });
  const org = server.host(name, createConfig(pinRepository('kit', kit)));
  const machine = createMachine();
  await machine.sync({ source: org.url, name: 'org' });
  return { kit, org, machine, edit: () => writeFiles(machine.agents, { 'lessons/org/format.md': EDITED }) };
}

const listProposalBranches = ({ bare }) => execGit(bare, 'branch', '--list', 'propose/*');

test('an edit of an included item goes to the including registry as an override', async () => {
  const { kit, org, machine, edit } = await createSubscriber('override');
  await expect(propose('format', machine.options)).rejects.toMatchObject({ code: 'nothing-to-propose' });
  edit();
  const { branch, source } = await propose('format', machine.options);
  expect([source, listProposalBranches(kit)]).toEqual([org.url, '']);
  await machine.sync();
  expect(await propose('format', machine.options)).toMatchObject({ branch });

  execGit(org.bare, 'update-ref', 'refs/heads/main', branch);
  await machine.sync();
  const item = await show('format', machine.options);
  expect(item).toMatchObject({ registry: 'org', edited: false, body: expect.stringContaining('run the tests') });
  expect(item.includedFrom).toBeUndefined();
});

test("with the include's name as the registry, it goes to the origin", async () => {
  const { kit, org, machine, edit } = await createSubscriber('origin');
  edit();
  const { branch, source, patch } = await propose('format', { ...machine.options, registry: 'kit' });
  expect([source, listProposalBranches(org)]).toEqual([kit.url, '']);
  expect(patch.match(/^\+\w.*/gm)).toEqual(['+Then run the tests.']);

  commitFiles(org.dir, createConfig(pinRepository('kit', kit, { commit: execGit(kit.bare, 'rev-parse', branch) })));
  org.push();
  await machine.sync();
  expect(await show('format', machine.options)).toMatchObject({ edited: false, includedFrom: { name: 'kit' } });
});
