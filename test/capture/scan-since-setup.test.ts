import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scanTranscripts } from '../../src/api/scan.ts';
import { createFixtureDirectory, writeFiles } from '../support/files.ts';
import { createUser } from '../support/user.ts';

const DAY_MS = 24 * 3600_000;
const getPastDate = (dayCount) => new Date(Date.now() - dayCount * DAY_MS);
const renderTranscript = (date) => `{"type":"summary"}\n${JSON.stringify({ type: 'user', timestamp: date })}\n`;
const countScanned = async (home, unattended) =>
  (await scanTranscripts({ cwd: home, userFolder: home, unattended })).transcripts;

test('the background scan skips conversations that started before setup, and a manual scan reads them', async () => {
  const { home, lessons } = createUser();
  const beforeSetup = new Date(Date.now() - 1000);
  await lessons('setup', 'claude');
  writeFiles(home, {
    '.claude/projects/a/resumed.jsonl': renderTranscript(beforeSetup),
    '.claude/projects/a/new.jsonl': renderTranscript(new Date()),
  });
  await lessons('setup', 'claude', 'gemini');
  expect([await countScanned(home, true), await countScanned(home, false)]).toEqual([1, 1]);
});

test('without a recorded setup time, the oldest conversation log sets it', async () => {
  const log = '.agents/.lessons/conversations/claude.a.jsonl';
  const home = createFixtureDirectory({
    [log]: '',
    '.claude/projects/a/old.jsonl': renderTranscript(getPastDate(9)),
    '.claude/projects/a/new.jsonl': renderTranscript(getPastDate(2)),
  });
  utimesSync(join(home, log), getPastDate(5), getPastDate(5));
  expect([await countScanned(home, true), await countScanned(home, false)]).toEqual([1, 1]);
});
