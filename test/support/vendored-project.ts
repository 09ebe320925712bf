import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory } from './files.ts';
import { commitFiles, createRepository, execGit } from './git.ts';
import { renderLesson, renderSkill } from './items.ts';
import { createUser } from './user.ts';

export const TEAM_FILES = {
  'lessons/deploy.md': renderLesson('Deploy', 'action: block\nmatch:\n  calls: [{command: make deploy}]', 'MARK_BLOCK'),
  'lessons/stash.md': renderLesson('Stash', 'action: pause\nmatch:\n  calls: [{command: git stash}]', 'MARK_PAUSE'),
  'lessons/uname.md': renderLesson('Uname', 'match:\n  calls: [{command: uname}]', 'MARK_ADVICE'),
  'lessons/always.md': renderLesson('Always', 'match:\n  always: true', 'MARK_ALWAYS'),
  'skills/tidy/SKILL.md': renderSkill('tidy'),
};

/** Creates a repository in which its author has vendored `source`, run `setup --project` and committed. */
export async function createVendoredProject(source, files = {}) {
  const author = createUser();
  const project = createRepository({ 'src/a.txt': 'one\n', ...files });
  const commands = [
    ['sync', source, '--name', 'team', '--project', '--vendor'],
    ['setup', '--project'],
  ];
  for (const args of commands) {
    const { status, stdout, stderr } = await author.lessons(...args, { cwd: project });
    if (status !== 0) throw new Error(`lessons ${args[0]} exited with ${status}: ${stdout}${stderr}`);
  }
  commitFiles(project);
  return { author, project };
}

export function cloneRepository(repository, ...flags) {
  const clone = join(createTempDirectory(), 'my clone');
  execGit(repository, 'clone', '--quiet', ...flags, repository, clone);
  return clone;
}

/** Returns the last handler for `event` in the hook file `path` of `root`. */
export function readHandler(root, path, event) {
  const entry = JSON.parse(readFileSync(join(root, path), 'utf8')).hooks[event].at(-1);
  return entry.hooks?.[0] ?? entry;
}
