import { join } from 'node:path';
import { sync } from '../../src/api/index.ts';
import { createTempDirectory } from '../support/files.ts';
import { execGit } from '../support/git.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { readInstalledFiles } from '../support/team.ts';

export const CONFIG = 'lessons.config.json';
export const renderGuard = (command) =>
  renderLesson(`No ${command}`, `action: block\ntags: [guard]\nmatch:\n  calls:\n    - command: ${command}`);

export const KIT_FILES = {
  'lessons/git/stash.md': renderGuard('git stash'),
  'skills/pdf/SKILL.md': renderSkill('pdf', '', 'depends: [fonts]'),
  'skills/fonts/SKILL.md': renderSkill('fonts'),
  'skills/xlsx/SKILL.md': renderSkill('xlsx'),
};

export const getHead = (dir) => execGit(dir, 'rev-parse', 'HEAD');
export const createConfig = (...includes) => ({ [CONFIG]: JSON.stringify({ includes }) });
export const pinRepository = (name, { url, dir }, keys = {}) => ({ name, source: url, commit: getHead(dir), ...keys });
export const listIds = (items) => items.map(({ id }) => id).sort();

/** Creates a user whose commands run in this process. */
export function createMachine() {
  const userFolder = createTempDirectory();
  const options = { userFolder, cwd: userFolder };
  return {
    options,
    agents: join(userFolder, '.agents'),
    sync: (extraOptions = {}) => sync({ ...options, ...extraOptions }),
    listFiles: () => Object.keys(readInstalledFiles(join(userFolder, '.agents'))).sort(),
  };
}
