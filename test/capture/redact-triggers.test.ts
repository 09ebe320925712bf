import { expect, test } from 'vitest';
import { composeLesson } from '../../src/capture/add/compose.ts';
import { redactFiles } from '../../src/propose/redact-files.ts';
import { createUser } from '../support/user.ts';
import { readTextFile, TOKEN } from './support.ts';

const composeDraft = (input) => composeLesson({ body: 'Ask first.', ...input }, { byAgent: false });
const renderGuard = (command, body = 'Ask first.') =>
  `---\ndescription: Ask ann@corp.io\naction: block\nmatch:\n  calls:\n    - command: ${command}\nexamples:\n  fires:\n    - ${command} -v\n---\n${body}\n`;
async function redactLesson(text) {
  const { files, redactions } = await redactFiles(new Map([['', { bytes: Buffer.from(text) }]]), new Map());
  return { text: files.get('').bytes.toString(), redactions };
}

test.each(['ssh ops@db.corp.io', 'shred /home/ann/data'])('add and propose keep the trigger %s', async (command) => {
  const body = `Never run \`${command}\`.\nAsk bob@corp.io.`;
  const { item, text, redactions } = await composeDraft({ trigger: `command: ${command}`, body });
  expect(item.match.calls).toEqual([{ command }]);
  expect(text).toContain(`Never run \`${command}\`.\nAsk [EMAIL].`);
  expect(redactions).toEqual([{ kind: 'email', field: 'body', line: 2 }]);

  const guard = renderGuard(command, body);
  expect(await redactLesson(guard)).toEqual({
    text: guard.replace(/(ann|bob)@corp\.io/g, '[EMAIL]'),
    redactions: [2, 12].map((line) => ({ path: '', line, kind: 'email' })),
  });
});

test('a credential in a trigger stops add and propose, and the message masks it', async () => {
  const expected = { code: 'credential-in-trigger', message: expect.stringMatching(/deploy --token \[REDACTED\]$/) };
  await expect(composeDraft({ trigger: `deploy --token ${TOKEN}` })).rejects.toMatchObject(expected);
  await expect(redactLesson(renderGuard(`deploy --token ${TOKEN}`))).rejects.toMatchObject(expected);
});

test('edit keeps a trigger, reports redactions, and rejects a credential in a trigger', async () => {
  const user = createUser();
  const { id, path } = await user.json('add', '--body', 'Ask first.');
  const edited = await user.json('edit', id, '--trigger', 'ssh ops@db.corp.io', '--body', `Use ${TOKEN}`);
  expect(edited.redactions).toEqual([{ kind: 'credential', field: 'body', line: 1 }]);
  const { stderr } = await user.lessons('edit', id, '--trigger', `deploy --token ${TOKEN}`);
  expect(stderr).toContain('contains a credential');
  expect(stderr).not.toContain(TOKEN);
  expect(readTextFile(path)).toContain('command: ssh ops@db.corp.io');
});

test.each([
  'terraform apply -var account=A1B2C3',
  'terraform apply -var account=x7Kq92Zp4w',
  'gcloud billing projects link app --billing-account 01A2B3-C4D5E6-F7G8H9',
  'az account set --subscription Q7W2E9R4',
  'kubectl delete pods -n X7K2P9Q4',
  'frob login --user U012AB3CD',
  'frob k7Qw2Zp9Xv4Tb8Hn',
])('add and propose keep and report the doubtful value in the trigger %s', async (command) => {
  const { item, redactions } = await composeDraft({ trigger: `command: ${command}`, action: 'block' });
  expect(item.match.calls).toEqual([{ command }]);
  expect(redactions).toEqual([{ kind: 'doubtful', field: 'trigger', line: 1 }]);
  expect((await redactLesson(renderGuard(command))).text).toContain(`command: ${command}\n`);
});

test.each([
  'frob --password A1B2C3',
  'API_KEY=A1B2C3 frob',
  'frob login admin:A1B2C3',
  'frobctl -U ops -W k7Qw2Zp9Xv4Tb8',
  'frob --user k7Qw2Zp9Xv4Tb8: status',
  `terraform apply -var account=${TOKEN}`,
])('add rejects the credential in the trigger %s', (command) =>
  expect(composeDraft({ trigger: `command: ${command}` })).rejects.toMatchObject({ code: 'credential-in-trigger' }),
);
