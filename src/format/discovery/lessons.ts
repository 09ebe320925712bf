import { isCursorRule, isLessonFile } from '../layout.ts';
import { getRuleFormatByPath, getRuleId } from '../rule-files/detect.ts';
import { listParentPaths } from '../safe-path.ts';
import {
  getBaseName,
  getParentPath,
  isCopyDirectory,
  isDocumentationDirectory,
  isHiddenDirectory,
  isRegistryPath,
  isUnpublishedDirectory,
  isUnpublishedTopic,
} from './paths.ts';
import type { Candidates, DiscoveryInput, ItemLocation } from './types.ts';

const REGISTRY_PREFIX = 'registry/lessons/';
const RULE_DIRECTORY = /(?:^|[/_.-])(?:cursor)?rules(?:[/_-]|$)/i;
/** Beside skills, a rule elsewhere is an input of the repository's own tools. */
const PUBLISHED_RULE_DIRECTORY = /^$|^[^/]*(?:rules|cursor)|(?:^|\/)rules(?:\/|$)/i;

/** Returns the `.md` files that are rules if their frontmatter says so: in a rule directory, beside an `.mdc`, or by name. */
export function listPossibleRules({ paths, location }: Pick<DiscoveryInput, 'paths' | 'location'>): string[] {
  const rulePaths = new Set(paths.filter(isCursorRule));
  const directories = new Set([...rulePaths].map(getParentPath));
  const isInRuleDirectory = RULE_DIRECTORY.test(getBaseName(location));
  return paths.filter((path) => {
    if (!/\.md$/i.test(path) || rulePaths.has(`${path}c`) || /^(?:registry\/)?lessons\//.test(path)) return false;
    const directory = getParentPath(path);
    return (
      isInRuleDirectory ||
      directories.has(directory) ||
      RULE_DIRECTORY.test(directory) ||
      getRuleFormatByPath(path) !== undefined
    );
  });
}

export function findLessons(input: DiscoveryInput, skills: Candidates): Candidates {
  const skillDirectories = new Set(skills.all.map(({ path }) => path));
  const hasRootSkill = skills.published.some(({ path }) => path === '.');
  const lessonsPrefix = getLessonsPrefix(input);
  const all: ItemLocation[] = [];
  const [registry, lessons, rules, projectRules]: [ItemLocation[], ItemLocation[], ItemLocation[], ItemLocation[]] = [
    [],
    [],
    [],
    [],
  ];
  const hostRules: ItemLocation[] = [];

  for (const path of input.paths) {
    const prefix = [REGISTRY_PREFIX, lessonsPrefix].find((candidate) => path.startsWith(candidate));
    const isRule = isCursorRule(path) || input.headers.get(path)?.isCursorRule;
    const isHostRule =
      prefix === undefined &&
      !isRule &&
      (input.headers.get(path)?.isHostRule || getRuleFormatByPath(path) !== undefined);
    if ((prefix === undefined && !isRule && !isHostRule) || !isLessonFile(path)) continue;
    const isInRootSkill = hasRootSkill && prefix !== REGISTRY_PREFIX;
    if (isInRootSkill && !prefix) continue;
    if (skillDirectories.size > 0 && listParentPaths(path).some((parent) => skillDirectories.has(parent))) continue;

    const relativePath =
      prefix === undefined ? path.replace(/(?<=^|\/)\.cursor\/(rules\/)?|^rules\//, '') : path.slice(prefix.length);
    const id = isHostRule ? getRuleId(path) : relativePath.replace(/\.mdc?$/i, '');
    const lesson: ItemLocation = { type: 'lesson', id, path, main: path };
    const directory = getParentPath(path);
    all.push(lesson);
    // It is passed over instead of ignored, so that a new root skill does not uninstall guards unattended.
    if (isInRootSkill) continue;
    if (prefix === REGISTRY_PREFIX) registry.push(lesson);
    else if (prefix !== undefined) {
      if (!isUnpublishedTopic(directory) || isRegistryPath(path, input.location)) lessons.push(lesson);
    } else if (!isUnpublishedDirectory(directory)) {
      const isAuxiliary =
        isHiddenDirectory(directory) ||
        isCopyDirectory(/^(.*?)\/rules(?:\/|$)/s.exec(directory)?.[1] ?? '') ||
        isDocumentationDirectory(directory.replace(/(?:^|\/)rules\/.*/s, '')) ||
        (skills.published.length > 0 && !PUBLISHED_RULE_DIRECTORY.test(directory));
      if (!isHostRule) (isAuxiliary ? projectRules : rules).push(lesson);
      // The globs of a package's own rules are relative to that package, so only the root's rules are published.
      else if (/^\.(?:claude|github)\//.test(path)) hostRules.push(lesson);
      // Beside skills, these are alternatives to choose from, and many of them apply to every conversation.
      else if (!isAuxiliary && skills.published.length === 0) rules.push(lesson);
    }
  }
  // A project's own rules are for its contributors, unless they are all that it has.
  const cursorRules = projectRules.filter(({ path }) => path.includes('.cursor/'));
  const fallback = skills.published.length > 0 ? [] : [[...cursorRules, ...hostRules], projectRules];
  const published = [registry, [...lessons, ...rules], ...fallback].find((items) => items.length > 0) ?? [];
  return { all, published };
}

// The source may be the `lessons/` directory itself, or a directory inside it.
function getLessonsPrefix({ paths, location }: DiscoveryInput): string {
  const isInsideLessons = /(^|\/)lessons(\/|$)/.test(location);
  return isInsideLessons && !paths.some((path) => /^(registry\/)?(lessons|skills)\//.test(path)) ? '' : 'lessons/';
}
