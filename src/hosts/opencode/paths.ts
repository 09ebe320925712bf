import { homedir } from 'node:os';
import { join } from 'node:path';

export const getDirectory = (): string =>
  process.env.OPENCODE_CONFIG_DIR || join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode');
