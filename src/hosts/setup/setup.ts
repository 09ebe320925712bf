import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { renderTeachSkill } from '../../capture/instructions.ts';
import { type Failure, toFailure } from '../../format/errors.ts';
import { resolveRealPath } from '../../home/paths.ts';
import type { Host } from '../host.ts';
import { readHostFile, writeHostFile } from './host-file.ts';
import { createGeneratedFileEditor } from './instruction-files.ts';
import { findExecutables, type Launcher } from './launcher.ts';

export interface HostSetup {
  host: string;
  status: 'changed' | 'unchanged' | 'failed';
  /** The files that changed. */
  files: string[];
  next?: string;
  error?: Failure;
}

const getSkillDirectory = (host?: Host): string => join(host?.getDirectory() ?? join(homedir(), '.agents'), 'skills');
const getTeachFile = (host: Host): string =>
  join(getSkillDirectory(host.needsSkillLinks ? host : undefined), 'teach', 'SKILL.md');

/** Configures `host` to run `launcher`, or undoes that if `launcher` is undefined. An invalid file changes nothing. */
export function setUpHost(host: Host, launcher: Launcher | undefined, allHosts: Host[]): HostSetup {
  try {
    const changes = planSetup(host, launcher, allHosts);
    const skillDirectories = [getSkillDirectory(), ...allHosts.map(getSkillDirectory)];
    for (const [file, text] of changes) writeHostFile(file, text, skillDirectories);
    const next = launcher && changes.size > 0 ? host.nextStep : undefined;
    return { host: host.name, status: changes.size > 0 ? 'changed' : 'unchanged', files: [...changes.keys()], next };
  } catch (error) {
    return { host: host.name, status: 'failed', files: [], error: toFailure(error) };
  }
}

/** Returns the new text of each file that `setUpHost` would change, by path. */
export function planSetup(host: Host, launcher: Launcher | undefined, allHosts: Host[]): Map<string, string> {
  const teachFile = getTeachFile(host);
  const sharesTeachFile = (other: Host): boolean =>
    other !== host && resolveRealPath(getTeachFile(other)) === resolveRealPath(teachFile) && mayBeConfigured(other);
  const teachEditor = createGeneratedFileEditor(teachFile, renderTeachSkill(), () => allHosts.some(sharesTeachFile));
  const changes = new Map<string, string>();
  for (const { file, add, remove } of [...host.createEditors(), teachEditor]) {
    readHostFile(file, (original) => {
      const text = changes.get(file) ?? original;
      const edited = launcher ? add(text, launcher) : remove(text);
      if (edited !== original) changes.set(file, edited);
    });
  }
  return changes;
}

export const readConfiguredLauncher = (host: Host): Launcher | undefined =>
  host
    .createEditors()
    .map(({ file, parseLauncher }) => parseLauncher && readHostFile(file, parseLauncher))
    .find(Boolean);

/** Also returns true if the configuration of `host` cannot be read. */
export function mayBeConfigured(host: Host): boolean {
  try {
    return readConfiguredLauncher(host) !== undefined;
  } catch {
    return true;
  }
}

export const isHostInstalled = ({ name, getDirectory, listInstallMarkers }: Host): boolean =>
  (listInstallMarkers?.() ?? [getDirectory()]).some((path) => existsSync(path)) || findExecutables(name).length > 0;
