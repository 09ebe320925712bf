import { join } from 'node:path';
import { isInside, resolveRealPath, type Workspace } from '../../home/paths.ts';
import * as policy from '../doctor/hook-policy.ts';
import { findSetting } from '../doctor/settings-layers.ts';
import { readHostSetting } from '../setup/host-file.ts';
import { getDirectory } from './paths.ts';

const POLICY_DIRECTORY =
  process.platform === 'win32'
    ? policy.getSystemDirectory('', join('GitHub', 'Copilot', 'policy.d'))
    : '/etc/github-copilot/policy.d';

export const hookPolicy: policy.HookPolicy = {
  listManagedFiles: () => policy.listDropInFiles(POLICY_DIRECTORY),
  listRestrictions,
};

function listRestrictions({ cwd, project }: Workspace): policy.HookRestriction[] {
  const userFiles = ['settings.json', 'config.json'].map((name) => join(getDirectory(), name));
  const projectFiles = ['settings.local.json', 'settings.json'].map((name) =>
    join(project?.root ?? cwd, '.github', 'copilot', name),
  );
  const restrictions: policy.HookRestriction[] = [];
  const isTrusted = userFiles
    .flatMap((file) =>
      ['trustedFolders', 'trusted_folders'].flatMap((key) => readHostSetting<unknown>(file, key) ?? []),
    )
    .some(
      (directory) =>
        typeof directory === 'string' && !directory.includes('\0') && isInside(cwd, resolveRealPath(directory)),
    );
  // Copilot 1.0.102 runs its hook files despite this key in the user's settings, or in an untrusted repository's.
  const disabled = isTrusted ? findSetting<boolean>(projectFiles, 'disableAllHooks') : undefined;
  if (disabled?.value === true) {
    const message = `disableAllHooks in ${disabled.file} disables the hooks.`;
    restrictions.push({ levels: policy.UNMANAGED_LEVELS, message, remedy: 'Remove that setting.' });
  }
  if (!isTrusted && process.env.GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS !== 'true') {
    const message = "This directory is not trusted, so `copilot -p` skips the repository's hooks.";
    restrictions.push({ levels: ['project'], message, remedy: 'Start `copilot` here, and trust the directory.' });
  }
  if (process.env.COPILOT_HOME) {
    const message = 'With COPILOT_HOME set, it does not list ~/.agents/skills.';
    restrictions.push({ levels: [], message, remedy: 'Link that directory as `skills` in COPILOT_HOME.' });
  }
  return restrictions;
}
