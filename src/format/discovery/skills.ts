import type { Diagnostic } from '../diagnostic.ts';
import { SKILL_FILE } from '../layout.ts';
import { listParentPaths } from '../safe-path.ts';
import {
  getBaseName,
  getParentPath,
  isCopyDirectory,
  isDocumentationDirectory,
  isHiddenDirectory,
  isRegistryPath,
  isTestDirectory,
  isUnpublishedDirectory,
  listPathsBelow,
} from './paths.ts';
import { listManifestSkills } from './plugin-manifests.ts';
import type { Candidates, DiscoveryInput, ItemLocation } from './types.ts';

/** Directory names that do not identify a skill. */
const GENERIC_DIRECTORY = /^(?:\..*|(?:(?:agent|claude|codex)[-_])?skills?|plugin|src|dist)$/i;
const HOST_DIRECTORY = /^\.[^/]+\/skills\//;

export function isSkillFile(path: string): boolean {
  return /(?:^|\/)skill\.md$/i.test(path);
}

export function findSkills(input: DiscoveryInput, diagnostics: Diagnostic[]): Candidates {
  const mainFiles = findMainFiles(input);
  const directories = [...mainFiles.keys()].sort();
  const skills = new Map(
    directories.map((directory) => [directory, locateSkill(input, directory, mainFiles.get(directory) as string)]),
  );
  // A skill inside another is one of its files. The root and `skills/` itself do not hide the skills below them.
  const isOutermost = (directory: string): boolean =>
    !listParentPaths(directory).some((parent) => mainFiles.has(parent) && getBaseName(parent) !== 'skills');
  const outermost = directories.filter(isOutermost);
  const inRegistry = outermost.filter((directory) => isRegistryPath(directory, input.location));
  const published = inRegistry.length > 0 ? inRegistry : selectPublished(input, mainFiles, outermost, diagnostics);

  const isPublished = new Set(published);
  const isInPublishedSkill = (directory: string): boolean => isPublished.has('') && directory !== '';
  const others = outermost.filter(
    (directory) =>
      !isPublished.has(directory) && (!isInPublishedSkill(directory) || isExcludedFromRootSkill(directory)),
  );
  const toSkill = (directory: string): ItemLocation => skills.get(directory) as ItemLocation;
  // No skill in `registry/` is a copy of another, so ranks would have no effect there.
  const ranked = published
    .map(toSkill)
    .map((skill) => ({ skill, rank: published === inRegistry ? 0 : getRank(skill, input) }));
  return {
    all: [...published, ...others].map(toSkill),
    published: ranked.sort((a, b) => a.rank - b.rank).map(({ skill }) => skill),
  };
}

/** Returns the skill directories that a repository without `registry/skills/` publishes. */
function selectPublished(
  input: DiscoveryInput,
  mainFiles: Map<string, string>,
  outermost: string[],
  diagnostics: Diagnostic[],
): readonly string[] {
  const eligible = outermost.filter(
    (directory) =>
      !isUnpublishedSkill(directory, input.location) &&
      !input.headers.get(mainFiles.get(directory) as string)?.isInternal,
  );
  const visible = eligible.filter(
    (directory) => !isHiddenDirectory(directory) && !isDocumentationDirectory(getParentPath(directory)),
  );

  const rules: (() => readonly string[])[] = [
    () => listManifestSkills(input.manifests, [...mainFiles.keys()].sort(), diagnostics),
    () => listPathsBelow(eligible, 'skills'),
    () => eligible.filter((directory) => directory === ''),
    // A package's or plugin's own `skills/` shows that the per-host directories are for contributors.
    () => (visible.some((directory) => directory.includes('/skills/')) ? visible : []),
    () => eligible.filter((directory) => HOST_DIRECTORY.test(directory)),
    () => visible,
    () => eligible,
  ];
  let published: readonly string[] = [];
  for (const rule of rules) if (published.length === 0) published = rule();
  return published;
}

/** Hosts that search recursively would list a root skill's fixtures and per-host copies as skills. */
export function isExcludedFromRootSkill(skillDirectory: string): boolean {
  return HOST_DIRECTORY.test(skillDirectory) || isTestDirectory(getParentPath(skillDirectory));
}

/** Maps each skill's directory to its markdown file. */
function findMainFiles({ paths, headers }: DiscoveryInput): Map<string, string> {
  const skillFiles = paths.filter(isSkillFile);
  const mainFiles = new Map<string, string>();
  for (const path of skillFiles) {
    const directory = getParentPath(path);
    // In another letter case, the file may instead be a lesson or a page about skills.
    const isMain =
      getBaseName(path) === SKILL_FILE ||
      (!mainFiles.has(directory) &&
        !/^(?:registry\/)?lessons\//.test(path) &&
        (/(?:^|\/)skills\/[^/]+$/.test(directory) ||
          (headers.get(path)?.name !== undefined && listPathsBelow(skillFiles, directory).length === 1)));
    if (isMain) mainFiles.set(directory, path);
  }
  return mainFiles;
}

function locateSkill({ headers, location }: DiscoveryInput, directory: string, main: string): ItemLocation {
  const name = headers.get(main)?.name;
  const directoryName = getBaseName(directory || location);
  const isGeneric = GENERIC_DIRECTORY.test(directoryName) && !isRegistryPath(directory, location);
  const usesName = directory === '' || (isGeneric && /^\w[\w.-]*$/.test(name ?? ''));
  return { type: 'skill', id: (usesName && name) || directoryName, path: directory || '.', main, name };
}

/** A skill's own directory name is its subject (`skills/test`), unless it is marked (`_template`) or not in `skills/`. */
function isUnpublishedSkill(directory: string, location: string): boolean {
  const [parent, name] = [getParentPath(directory), getBaseName(directory)];
  const isMarked =
    /^[._]/.test(name) || (!/(?:^|\/)skills(?:\/|$)/.test(parent || getBaseName(location)) && /template/i.test(name));
  return isUnpublishedDirectory(isMarked ? directory : parent);
}

/** Of several skills with one name, the one with the lowest rank is canonical. */
function getRank({ id, name = id, path, main }: ItemLocation, { linkTargets }: DiscoveryInput): number {
  const parent = getParentPath(path);
  const penalties = [
    isCopyDirectory(parent),
    HOST_DIRECTORY.test(path) && !path.startsWith('.agents/'),
    HOST_DIRECTORY.test(path) && !path.startsWith('.claude/'),
    linkTargets.has(main),
    name !== id,
  ];
  return penalties.reduce((rank, isPenalized) => rank * 2 + Number(isPenalized), 0) * 1000 + path.split('/').length;
}
