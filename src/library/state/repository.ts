// Reads the branch and the status of a repository, without running a program that the repository configures.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { hasCode } from '../../format/errors.ts';
import { isInside, resolveRealPath } from '../../home/paths.ts';
import { listAncestors } from '../../home/projects.ts';
import { readText, tryStat } from '../../home/read-file.ts';

/** These would make git ignore `-C`. */
const REPOSITORY_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_COMMON_DIR'];
const MAX_OUTPUT_BYTES = 64 * 1024;

export function findWorkingTreeRoot(directory: string): string | undefined {
  return listAncestors(resolveRealPath(directory)).find((ancestor) => existsSync(join(ancestor, '.git')));
}

/** Returns undefined for a detached HEAD. */
export async function readBranch(root: string, deadline: number): Promise<string | undefined> {
  const dotGit = join(root, '.git');
  // In a linked worktree or a submodule, `.git` is a file that names the directory.
  const gitDirectory = tryStat(dotGit)?.isFile()
    ? resolve(root, (readText(dotGit) ?? '').replace(/^gitdir:/, '').trim())
    : dotGit;
  const head = readText(join(gitDirectory, 'HEAD'))?.trim() ?? '';
  if (/^[0-9a-f]{40,64}$/.test(head)) return undefined;
  const branch = /^ref:\s*refs\/heads\/(.+)$/.exec(head)?.[1];
  if (!branch) throw new Error(`${join(gitDirectory, 'HEAD')} names no branch or commit`);
  // With the reftable format, the file is a placeholder.
  return branch === '.invalid' ? runGit(root, ['branch', '--show-current'], deadline).trim() || undefined : branch;
}

export async function isRepositoryDirty(root: string, deadline: number): Promise<boolean> {
  // `git status` runs the clean filter of each file whose timestamp has changed.
  const filterKeys = runGit(root, ['config', '--list', '--name-only', '-z'], deadline)
    .split('\0')
    .filter((key) => /^filter\..*\.(clean|process|required)$/s.test(key));
  if (filterKeys.some((key) => key.includes('='))) throw new Error(`A git filter in ${root} cannot be disabled`);
  const overrides = ['core.fsmonitor', ...filterKeys].flatMap((key) => ['-c', `${key}=`]);
  // Git would run a submodule's own filters, so each submodule is checked separately.
  const status = ['status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=dirty', '--no-renames'];
  try {
    if (runGit(root, [...overrides, ...status], deadline)) return true;
  } catch (error) {
    if (hasCode(error, 'ENOBUFS')) return true;
    throw error;
  }
  for (const directory of listSubmodules(root)) if (await isRepositoryDirty(directory, deadline)) return true;
  return false;
}

function listSubmodules(root: string): string[] {
  return [...(readText(join(root, '.gitmodules')) ?? '').matchAll(/^\s*path\s*=\s*"?(.*?)"?\s*$/gm)]
    .map(([, path = '']) => resolveRealPath(join(root, path)))
    .filter((directory) => directory !== root && isInside(directory, root) && existsSync(join(directory, '.git')));
}

function runGit(root: string, args: string[], deadline: number): string {
  const inherited = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLES.includes(name));
  return process.getBuiltinModule('node:child_process').execFileSync('git', ['-C', root, ...args], {
    env: { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1' },
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: Math.max(1, deadline - Date.now()),
    killSignal: 'SIGKILL',
    maxBuffer: MAX_OUTPUT_BYTES,
    windowsHide: true,
  });
}
