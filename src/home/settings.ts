import configSchema from '../../schemas/config.schema.json' with { type: 'json' };
import { LessonsError } from '../format/errors.ts';
import { type Config, getConfigError, readConfig, readValidConfig } from './config.ts';
import type { Workspace } from './paths.ts';
import { listProjectHomes } from './projects.ts';

export type Settings = Required<Omit<Config, 'registries' | 'archived' | 'vendor'>>;
export type SettingName = keyof Settings;

export interface Setting {
  name: SettingName;
  value: Settings[SettingName];
  default: Settings[SettingName];
  from: 'default' | 'user' | 'project' | 'environment';
  variable: string;
  description: string;
}

const { registries: _, archived: __, vendor: ___, ...SCHEMAS } = configSchema.properties;

export const SETTING_NAMES = Object.keys(SCHEMAS) as SettingName[];

/** The settings that a project can override, with a lower value only. */
export const PROJECT_SETTING_NAMES: readonly SettingName[] = [
  'capture',
  'injectionBudgetBytes',
  'maxLessonsPerInjection',
  'maxLessonsPerSession',
];

/** Returns the effective values. If `enabled` is false, `capture` is `off`. */
export function readSettings(workspace: Workspace): Settings {
  return toSettings(explainSettings(workspace));
}

/** Like `readSettings`, but ignores each invalid value instead of throwing, so that it cannot disable a guard. */
export function readValidSettings(workspace: Workspace): Settings {
  return toSettings(resolveSettings(workspace, readValidConfig(workspace.user), true));
}

function toSettings(resolved: Setting[]): Settings {
  const settings = Object.fromEntries(resolved.map(({ name, value }) => [name, value])) as Settings;
  return settings.enabled ? settings : { ...settings, capture: 'off' };
}

export function assertEnabled(workspace: Workspace): void {
  if (readSettings(workspace).enabled) return;
  throw new LessonsError('disabled', 'lessons is switched off, so nothing is saved', {
    hint: 'Run `lessons config set enabled true`.',
  });
}

export function explainSettings(workspace: Workspace): Setting[] {
  return resolveSettings(workspace, readConfig(workspace.user));
}

function resolveSettings(workspace: Workspace, userConfig: Config, ignoreInvalid = false): Setting[] {
  const projectConfigs = readProjectConfigs(workspace);
  return SETTING_NAMES.map((name): Setting => {
    const { description, default: defaultValue } = SCHEMAS[name] as Pick<Setting, 'description' | 'default'>;
    const variable = `LESSONS_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
    let value = userConfig[name] ?? defaultValue;
    let from: Setting['from'] = name in userConfig ? 'user' : 'default';
    const projectValue = PROJECT_SETTING_NAMES.includes(name) ? findLowestValue(projectConfigs, name) : undefined;
    if (projectValue !== undefined && getSettingRank(projectValue) < getSettingRank(value))
      [value, from] = [projectValue, 'project'];
    const rawValue = process.env[variable];
    try {
      if (rawValue) [value, from] = [parseSetting(name, rawValue, variable), 'environment'];
    } catch (error) {
      if (!ignoreInvalid) throw error;
    }
    return { name, value, from, default: defaultValue, variable, description };
  });
}

function getSettingRank(value: Setting['value']): number {
  return typeof value === 'string' ? SCHEMAS.capture.enum.indexOf(value) : Number(value);
}

// An invalid file in a repository must not disable the user's lessons. `sync` and `status` report it.
function readProjectConfigs(workspace: Workspace): Config[] {
  return listProjectHomes(workspace).map((home) => {
    try {
      return readConfig(home);
    } catch {
      return {};
    }
  });
}

export function findLowestValue<Name extends SettingName>(configs: Config[], name: Name): Config[Name] {
  const getRank = (config: Config): number => getSettingRank(config[name] as Setting['value']);
  return configs.filter((config) => config[name] !== undefined).sort((a, b) => getRank(a) - getRank(b))[0]?.[name];
}

/** Returns the lowest `capture` that a project of `workspace` sets. */
export function readProjectCaptureMode(workspace: Workspace): Config['capture'] {
  return findLowestValue(readProjectConfigs(workspace), 'capture');
}

/** Parses `rawValue` from an environment variable or the command line. `origin` names it in the error. */
export function parseSetting(name: SettingName, rawValue: string, origin: string = name): Setting['value'] {
  const config: Record<string, unknown> = { [name]: convertText(SCHEMAS[name].type, rawValue.trim()) };
  const error = getConfigError(config);
  if (error) throw new LessonsError('bad-setting', `${origin} cannot be "${rawValue}": ${error}`);
  return config[name] as Setting['value'];
}

function convertText(type: string, text: string): unknown {
  if (type === 'array') return text.split(/\s*,\s*/).filter(Boolean);
  if (type === 'boolean' && /^(true|1|on|yes)$/i.test(text)) return true;
  if (type === 'boolean' && /^(false|0|off|no)$/i.test(text)) return false;
  return text;
}
