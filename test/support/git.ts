import { execFileSync } from 'node:child_process';
import { createTempDirectory, writeFiles } from './files.ts';

const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];

/** Isolates git from system settings, and skips template files, maintenance and fsync, which affect no assertion. */
export const GIT_ENV = {
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_TEMPLATE_DIR: '',
  GIT_CONFIG_PARAMETERS: "'maintenance.auto=false' 'receive.autogc=false' 'core.fsync=none'",
};

export function execGit(dir, ...args) {
  return execFileSync('git', [...identity, ...args], {
    cwd: dir,
    encoding: 'utf8',
    stdio: 'pipe',
    maxBuffer: 1 << 28,
  }).trim();
}

/** Applies `writeFiles`, commits everything and returns the commit id. */
export function commitFiles(dir, files = {}) {
  writeFiles(dir, files);
  execGit(dir, 'add', '--all');
  execGit(dir, 'commit', '--quiet', '--allow-empty', '--message', 'Change the registry');
  return execGit(dir, 'rev-parse', 'HEAD');
}

/** Creates a repository on the branch `main`, with one commit. */
export function createRepository(files, dir = createTempDirectory()) {
  execGit(dir, 'init', '--quiet', '--initial-branch', 'main');
  commitFiles(dir, files);
  return dir;
}
