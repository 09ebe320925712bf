import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LessonsError } from '../../src/format/errors.ts';
import { limits } from '../../src/format/limits.ts';
import { getJsonValue } from '../../src/home/edit-json.ts';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { host as claude } from '../../src/hosts/claude/host.ts';
import { host as copilot } from '../../src/hosts/copilot/host.ts';
import { host as cursor } from '../../src/hosts/cursor/host.ts';
import { listHandlers } from '../../src/hosts/doctor/hook-runners.ts';
import { recoverCallPayload } from '../../src/hosts/recover-payload.ts';
import { readHostSetting } from '../../src/hosts/setup/host-file.ts';
import { generateCorruptText, generateCorruptValue } from '../support/corrupt.ts';
import { createFixtureDirectory, createTempDirectory, writeFiles } from '../support/files.ts';
import { withEnvironment } from './support.ts';

const RUNS = { seed: 7, numRuns: Number(process.env.FUZZ_RUNS ?? 40) };
const LAUNCHER = ['/bin/node', '/opt/lessons.cjs'];
const HANDLER = { type: 'command', command: 'make lint' };

test.each([
  ['claude', claude, 'PreToolUse', { matcher: 'Bash', hooks: [HANDLER] }],
  ['copilot', copilot, 'preToolUse', HANDLER],
  ['cursor', cursor, 'preToolUse', HANDLER],
])('%s: setup adds one working hook beside entries of any shape, and removes only that', (_, host, event, entry) => {
  const [editor] = host.createEditors();
  const property = fc.property(
    fc.array(generateCorruptValue(entry, generateCorruptText), { minLength: 1, maxLength: 4 }),
    (entries) => {
      const original = JSON.stringify({ version: 1, hooks: { [event]: entries } }, null, 2);
      const edited = editor.add(original, LAUNCHER);
      expect(listHandlers(original, event)).toEqual([]);
      expect(listHandlers(edited, event)).not.toEqual([]);
      expect(getJsonValue(edited, ['hooks', event]).slice(0, entries.length)).toEqual(
        getJsonValue(original, ['hooks', event]),
      );
      expect(editor.remove(edited)).toBe(original);
    },
  );
  fc.assert(property, RUNS);
});

test("doctor reads Copilot's settings of any shape, or names the file", async () => {
  const directory = createTempDirectory();
  const workspace = resolveWorkspace({ cwd: directory });
  const settings = generateCorruptValue({ trustedFolders: [directory], disableAllHooks: true }, generateCorruptText);
  const property = fc.property(settings, (value) => {
    writeFiles(directory, { '.github/copilot/settings.json': JSON.stringify(value) });
    try {
      copilot.hookPolicy.listRestrictions(workspace);
    } catch (error) {
      expect(error).toBeInstanceOf(LessonsError);
      expect(error.message).toContain('settings.json');
    }
  });
  await withEnvironment({ COPILOT_HOME: join(directory, '.github', 'copilot') }, () => fc.assert(property, RUNS));
});

test('a settings file over the size limit is refused unread', () => {
  const file = join(createFixtureDirectory({ 'hooks.json': '{}' }), 'hooks.json');
  truncateSync(file, limits.manifestBytes + 1);
  expect(() => readHostSetting(file, 'hooks')).toThrow(/hooks.json.*at most 128 MiB/);
});

test('a call that is truncated anywhere in its input is recovered with its conversation', () => {
  const property = fc.property(fc.string({ unit: 'binary' }), fc.jsonValue(), fc.nat(), (session_id, input, offset) => {
    const head = JSON.stringify({
      session_id: `s${session_id.replace(/[\p{C}]/gu, '')}`,
      hook_event_name: 'PreToolUse',
    }).slice(0, -1);
    const tail = `,"tool_input":${JSON.stringify(input)}`;
    const payload = recoverCallPayload(head + tail.slice(0, offset % tail.length), 'Truncated', 'PreToolUse');
    expect(payload).toMatchObject({ ...JSON.parse(`${head}}`), message_error: 'Truncated' });
  });
  fc.assert(property, RUNS);
});
