// What the scan of a transcript needs to know about a project after its directory is deleted, as worktrees often are.
import { join } from 'node:path';
import { getProjectHome, type Home, resolveRealPath, type Workspace } from './paths.ts';
import { getProjectName } from './project-names.ts';
import { listAncestors, listProjects } from './projects.ts';
import { readCache } from './read-file.ts';
import { readProjectCaptureMode, type Settings } from './settings.ts';
import { writeIfChanged } from './write-file.ts';

export interface ProjectRecord {
  format: string;
  root: string;
  /** The root of the main checkout, if the project is in a linked worktree. */
  mainRoot?: string;
  /** The result of `getProjectName`. */
  name?: string;
  /** The lowest `capture` that the project, its main checkout or an enclosing project sets. */
  capture?: Settings['capture'];
}

const FORMAT = '1';

const getRecordFile = (state: string): string => join(state, 'project.json');

export const readProjectRecord = (state: string): ProjectRecord | undefined => readCache(getRecordFile(state), FORMAT);

export function writeProjectRecord(workspace: Workspace): void {
  const [project] = listProjects(workspace);
  if (!project) return;
  const record: ProjectRecord = {
    format: FORMAT,
    root: project.home.root,
    mainRoot: project.main?.root,
    name: getProjectName(workspace),
    capture: readProjectCaptureMode(workspace),
  };
  writeIfChanged(getRecordFile(project.home.state), JSON.stringify(record));
}

/** Returns the record of the nearest project that contained `directory`. */
export function findProjectRecord(user: Home, directory: string): ProjectRecord | undefined {
  return listAncestors(resolveRealPath(directory), user.root)
    .map((root) => readProjectRecord(getProjectHome(user, root).state))
    .find(Boolean);
}
