import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { renameWithRetry } from '../../src/home/rename.ts';
import { writeAtomic } from '../../src/home/write-file.ts';
import { createFixtureDirectory, readFiles } from '../support/files.ts';

/** Makes the first `failureCount` renames fail with `code`, as on `platform`. Returns the spy. */
function mockRenameFailures(platform, code, failureCount) {
  const { renameSync } = fs;
  const platformSpy = vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  const renameSpy = vi.spyOn(fs, 'renameSync').mockImplementation((from, to) => {
    if (renameSpy.mock.calls.length > failureCount) return renameSync(from, to);
    throw Object.assign(new Error(code), { code, syscall: 'rename' });
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    platformSpy.mockRestore();
    renameSpy.mockRestore();
    syncBuiltinESMExports();
  });
  return renameSpy;
}

describe.each([
  ['renameWithRetry', (directory) => renameWithRetry(join(directory, 'source'), join(directory, 'target')), {}],
  ['writeAtomic', (directory) => writeAtomic(join(directory, 'target'), 'new'), { source: 'new' }],
])('%s', (_, replaceTarget, remainingFiles) => {
  const files = { source: 'new', target: 'old' };

  test('retries EPERM on Windows, and leaves no temporary file', () => {
    const directory = createFixtureDirectory(files);
    const renameSpy = mockRenameFailures('win32', 'EPERM', 3);
    replaceTarget(directory);
    expect(renameSpy).toHaveBeenCalledTimes(4);
    expect(readFiles(directory)).toEqual({ ...remainingFiles, target: 'new' });
  });

  test.each([
    ['win32', 'EXDEV', 1],
    ['linux', 'EPERM', 1],
    ['win32', 'EPERM', Infinity],
  ])('on %s, throws %s after %d failures and changes nothing', (platform, code, failureCount) => {
    const directory = createFixtureDirectory(files);
    mockRenameFailures(platform, code, failureCount);
    expect(() => replaceTarget(directory)).toThrow(code);
    expect(readFiles(directory)).toEqual(files);
  });
});
