// Tool-call hooks use the cached trigger index for as long as the content of the stamp file is unchanged.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from './paths.ts';
import { readText } from './read-file.ts';
import { ensureDirectory } from './state-directory.ts';

export const getStampFile = (user: Home): string => join(user.state, 'stamp');

export const readStamp = (user: Home): string => readText(getStampFile(user)) ?? '';

export function replaceStamp(user: Home): void {
  writeToken(user, getStampFile(user));
}

const getRescanFile = (user: Home): string => join(user.state, 'rescan');

/** Returns a value that changes with each `requestRescan`. */
export const readRescanToken = (user: Home): string => readText(getRescanFile(user)) ?? '';

/** Makes each workspace's next view check every installed file, which detects one that was modified in place. */
export function requestRescan(user: Home): void {
  writeToken(user, getRescanFile(user));
  replaceStamp(user);
}

function writeToken(user: Home, file: string): void {
  ensureDirectory(user.state);
  writeFileSync(file, `${Date.now()}-${Math.random()}`);
}
