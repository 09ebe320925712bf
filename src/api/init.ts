import { resolve } from 'node:path';
import { LessonsError } from '../format/errors.ts';
import { resolveRealPath, resolveWorkspace, type WorkspaceOptions } from '../home/paths.ts';
import { type ForgeName, type InitResult, writeScaffold } from '../publish/init/scaffold.ts';

export type { InitResult };

export interface InitOptions extends WorkspaceOptions {
  /** Defaults to the working directory. */
  dir?: string;
  /** Where CI installs this tool from. Defaults to where this copy came from, or else to a tarball of it in the registry. */
  tool?: string;
  /** Defaults to all. */
  forge?: ForgeName;
  /** Also deploy the catalogue to Pages, where it may be public. */
  site?: boolean;
}

/** Turns a directory into a registry. It changes no file that exists, and commits nothing. */
export async function initRegistry(options: InitOptions = {}): Promise<InitResult> {
  const dir = resolve(options.cwd ?? process.cwd(), options.dir ?? '.');
  if (resolveRealPath(dir) === resolveWorkspace(options).user.root)
    throw new LessonsError('usage', 'Your home directory cannot be a registry', { hint: 'Run `lessons init DIR`.' });
  return writeScaffold(dir, options);
}
