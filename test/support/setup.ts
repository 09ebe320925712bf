// Runs before each test file. Files share a worker process, and with it `process.env` and every imported module.
import { afterAll, vi } from 'vitest';
// isomorphic-git chooses its hash function once per process, so the substitution must precede every file.
import '../sources/bundled-dependencies.ts';
import { createTempDirectory, removeTempDirectories } from './files.ts';
import { GIT_ENV } from './git.ts';

const originalEnv = { ...process.env };

// Code under test must never see the home or the settings of whoever runs the tests.
process.env.HOME = process.env.USERPROFILE = createTempDirectory();
for (const name of Object.keys(process.env)) {
  if (/^(LESSONS_(?!DATA)|XDG_|CLAUDE|CODEX_|GEMINI_|GITHUB_|GH_|GIT_(DIR|INDEX_FILE|WORK_TREE))|_proxy$/i.test(name))
    delete process.env[name];
}
Object.assign(process.env, GIT_ENV);

afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  for (const name of Object.keys(process.env)) if (!(name in originalEnv)) delete process.env[name];
  Object.assign(process.env, originalEnv);
  removeTempDirectories();
});
