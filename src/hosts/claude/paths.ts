import { homedir } from 'node:os';
import { join } from 'node:path';
import { getHostConfigDirectory } from '../../home/host-directories.ts';

export const getDirectory = (): string => getHostConfigDirectory('claude');
export const getSettingsFile = (): string => join(getDirectory(), 'settings.json');
export const getStateFile = (): string => join(process.env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json');
