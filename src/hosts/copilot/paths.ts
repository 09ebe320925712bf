import { homedir } from 'node:os';
import { join } from 'node:path';

/** Relative to the repository root. */
export const PROJECT_HOOKS_FILE = '.github/hooks/lessons.json';

export const getDirectory = (): string => process.env.COPILOT_HOME || join(homedir(), '.copilot');
export const getHooksFile = (): string => join(getDirectory(), 'hooks', 'lessons.json');
export const getTranscriptFile = (sessionId: string): string =>
  join(getDirectory(), 'session-state', sessionId, 'events.jsonl');
