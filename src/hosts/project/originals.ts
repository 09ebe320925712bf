// Removing handlers from a file does not always give its earlier text: `{}` or `{"hooks": {}}` would be deleted. The
// runtime directory keeps the text of such files, so that `--remove` restores them in any clone.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../../home/paths.ts';
import { writeAtomic } from '../../home/write-file.ts';
import { readHostSetting } from '../setup/host-file.ts';
import { RUNTIME_DIRECTORY } from './command.ts';

export const ORIGINALS_FILE = 'originals.json';

/** By host name. `original` is restored only if removal gives `removed`, so a later edit of the file is kept. */
export type Originals = Record<string, { removed: string; original: string } | undefined>;

const getOriginalsFile = (project: Home): string => join(project.root, RUNTIME_DIRECTORY, ORIGINALS_FILE);

export const readOriginals = (project: Home): Originals => ({
  ...readHostSetting<Originals>(getOriginalsFile(project)),
});

export function writeOriginals(project: Home, originals: Originals): void {
  const text = JSON.stringify(originals, null, 2);
  if (text === '{}') rmSync(getOriginalsFile(project), { force: true });
  else writeAtomic(getOriginalsFile(project), `${text}\n`);
}
