import type { JSONPath } from 'jsonc-parser';
import { readHostSetting } from '../setup/host-file.ts';

/** Returns the value at `path` in the first of `files` that sets it, and that file. */
export function findSetting<T>(files: string[], ...path: JSONPath): { file: string; value: T } | undefined {
  for (const file of files) {
    const value = readHostSetting<T>(file, ...path);
    if (value !== undefined) return { file, value };
  }
  return undefined;
}
