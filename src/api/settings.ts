import configSchema from '../../schemas/config.schema.json' with { type: 'json' };
import { LessonsError } from '../format/errors.ts';
import { findClosestMatch } from '../format/suggest.ts';
import { isRunByAgent } from '../home/agent.ts';
import { readConfig } from '../home/config.ts';
import { editConfig } from '../home/edit-config.ts';
import { requireProject, withHomeWriteLock } from '../home/homes.ts';
import { resolveWorkspace, type WorkspaceOptions } from '../home/paths.ts';
import { explainSettings, PROJECT_SETTING_NAMES, parseSetting, SETTING_NAMES, type Setting } from '../home/settings.ts';
import { assertConfined } from '../sync/confine.ts';

/** Returns every setting, with its effective value and the origin of that value. */
export async function listSettings(options: WorkspaceOptions = {}): Promise<Setting[]> {
  return explainSettings(resolveWorkspace(options));
}

/** Returns the unknown keys in the user's lessons.json that resemble a known key. */
export async function findMisspelledSettings(
  options: WorkspaceOptions = {},
): Promise<{ file: string; key: string; meant: string }[]> {
  const { user } = resolveWorkspace(options);
  const knownKeys = Object.keys(configSchema.properties);
  return Object.keys(readConfig(user)).flatMap((key) => {
    const meant = knownKeys.includes(key) ? undefined : findClosestMatch(key, knownKeys);
    return meant ? [{ file: user.config, key, meant }] : [];
  });
}

export async function getSetting(name: string, options: WorkspaceOptions = {}): Promise<Setting> {
  const setting = (await listSettings(options)).find((other) => other.name === name);
  if (setting) return setting;
  const suggestion = findClosestMatch(name, SETTING_NAMES);
  throw new LessonsError('usage', `There is no setting "${name}"`, {
    hint: suggestion ? `Did you mean ${suggestion}?` : 'See `lessons config`.',
  });
}

/** Parses and saves `rawValue`. Returns the effective setting, which an environment variable may override. */
export async function setSetting(
  name: string,
  rawValue: string,
  options: WorkspaceOptions & { project?: boolean } = {},
): Promise<Setting> {
  const setting = await getSetting(name, options);
  const value = parseSetting(setting.name, rawValue);
  const workspace = resolveWorkspace(options);
  const home = options.project ? requireProject(workspace) : workspace.user;
  if (options.project) {
    if (!PROJECT_SETTING_NAMES.includes(setting.name))
      throw new LessonsError('usage', `A project can only lower these: ${PROJECT_SETTING_NAMES.join(', ')}`);
    assertConfined(home, [], undefined);
  }
  if (isRunByAgent()) {
    const { assertSettingPreservesGuards } = await import('../library/guards/settings-check.ts');
    await assertSettingPreservesGuards(workspace, { ...setting, value });
  }
  await withHomeWriteLock(workspace, home, () => editConfig(home, [[[name], value]]));
  return getSetting(name, options);
}
