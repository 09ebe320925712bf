import type { WorkspaceOptions } from '../home/paths.ts';
import { type Validation, validateTargets } from '../publish/validate.ts';

export type { Validation };

export interface ValidateOptions extends Pick<WorkspaceOptions, 'cwd'> {
  /** A git ref to compare the registry with, for `changes` and `summary`. */
  base?: string;
  /** Check only the items that differ from `base`, or from HEAD. */
  changed?: boolean;
}

/** Checks registries, parts of one or single files, and returns every diagnostic. */
export async function validatePaths(paths: readonly string[] = [], options: ValidateOptions = {}): Promise<Validation> {
  return validateTargets(paths.length > 0 ? paths : ['.'], options.cwd ?? process.cwd(), options);
}
