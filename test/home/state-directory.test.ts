import { chmodSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeBackgroundSync } from '../../src/home/background-sync.ts';
import { appendToLog, getSessionLogFile } from '../../src/home/log-file.ts';
import { withMutex } from '../../src/home/mutex.ts';
import { getProjectHome, resolveWorkspace } from '../../src/home/paths.ts';
import { recordSetupTime } from '../../src/home/setup-time.ts';
import { replaceStamp } from '../../src/home/stamp.ts';
import { trustProject } from '../../src/home/trust.ts';
import { api } from '../library/support.ts';
import { createFixtureDirectory, createTempDirectory } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';

const WRITERS = {
  'library cache': (user) => api.list({ cwd: user.root, userFolder: user.root }),
  'conversation log': (user) => appendToLog(getSessionLogFile(user, 'claude', 'a'), {}),
  'background sync': (user) => writeBackgroundSync(user, { errors: [] }),
  'setup time': (user) => recordSetupTime(user, 0),
  stamp: replaceStamp,
  trust: (user) => trustProject(getProjectHome(user, createTempDirectory())),
  mutex: (user) => withMutex(user, () => {}),
};

describe.skipIf(process.platform === 'win32').each(['creates', 'repairs'])('the state directory', (operation) => {
  test.each(Object.keys(WRITERS))(`the %s writer ${operation} it with mode 700 and a .gitignore`, async (name) => {
    const existing = operation === 'repairs' ? { '.agents/.lessons/.gitignore': '' } : {};
    const root = createFixtureDirectory({ '.agents/lessons/a.md': renderLesson('A'), ...existing });
    const { user } = resolveWorkspace({ cwd: root, userFolder: root });
    if (operation === 'repairs') chmodSync(user.state, 0o755);
    await WRITERS[name](user);
    expect(statSync(user.state).mode & 0o777).toBe(0o700);
    expect(readFileSync(join(user.state, '.gitignore'), 'utf8')).toBe('*\n');
  });
});
