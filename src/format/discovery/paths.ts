// What the names in a repository path imply.

/** Returns '' for a path in the root directory. */
export function getParentPath(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function getBaseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** Returns the entries of `sortedPaths` below `directory` ('' for the root), by binary search. */
export function listPathsBelow(sortedPaths: readonly string[], directory: string): readonly string[] {
  if (directory === '') return sortedPaths;
  const findLowerBound = (value: string): number => {
    let [low, high] = [0, sortedPaths.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((sortedPaths[middle] as string) < value) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  // "0" is the character after "/".
  return sortedPaths.slice(findLowerBound(`${directory}/`), findLowerBound(`${directory}0`));
}

/** Whether `path`, in a source at `location`, is in a registry's own `registry/lessons/` or `registry/skills/`. */
export function isRegistryPath(path: string, location: string): boolean {
  const outerPath = path.startsWith('registry/')
    ? undefined
    : /\/(registry(?:\/(?:lessons|skills)(?:\/.*)?)?)$/.exec(location)?.[1];
  return /^registry\/(?:lessons|skills)\//.test(outerPath ? `${outerPath}/${path}` : path);
}

const createDirectoryPattern = (names: string): RegExp => new RegExp(`(?:^|/)[._]{0,2}(?:${names})_{0,2}(?:/|$)`, 'i');

const FIXTURE = createDirectoryPattern('(?:tests?[-_])?fixtures?|test[-_]?data|node_modules');
const TEST = createDirectoryPattern('tests?|evals?|(?:tests?|evals?)[-_](?:skills|rules|cases|projects|repos)');
const EVALUATION = createDirectoryPattern('evaluations?|benchmarks?|e2e');
const TEMPLATE = createDirectoryPattern('templates?|scaffolds?|skill[-_]templates?');
const DEPRECATED = createDirectoryPattern('(?:[^/]*[-_.])?deprecated(?:[-_](?:skills|rules|lessons))?|archived');
const ARCHIVE = createDirectoryPattern('archive');
const DOCUMENTATION = createDirectoryPattern('docs?|examples?|samples?|demos?|vendor|third[-_]party');
const TRANSLATION = createDirectoryPattern(
  'i18n|l10n|locales?|translations?|(?:ar|de|es|fr|hi|it|ja|ko|nl|pl|pt|ru|th|tr|uk|vi|zh)(?:[-_](?:[a-z]{2}|han[st]))?',
);

export function isTestDirectory(directory: string): boolean {
  // Below `skills/` or `rules/`, "evaluation" is a topic.
  const outerDirectory = directory.replace(/(?:^|\/)(?:skills|rules)\/.*/s, '');
  return FIXTURE.test(directory) || TEST.test(directory) || EVALUATION.test(outerDirectory);
}

/** Whether `directory` is, or is inside, a test, fixture, evaluation, template or deprecated directory. */
export function isUnpublishedDirectory(directory: string): boolean {
  return isTestDirectory(directory) || isUnpublishedTopic(directory) || ARCHIVE.test(directory);
}

/** The same test for a directory below `lessons/`, where "tests", "evals" and "archive" are topics. */
export function isUnpublishedTopic(directory: string): boolean {
  return FIXTURE.test(directory) || TEMPLATE.test(directory) || DEPRECATED.test(directory);
}

export function isHiddenDirectory(directory: string): boolean {
  return directory.startsWith('.') || directory.includes('/.');
}

export function isDocumentationDirectory(directory: string): boolean {
  return DOCUMENTATION.test(directory);
}

/** Whether `directory` typically holds a translation, or a copy for one host. */
export function isCopyDirectory(directory: string): boolean {
  return (
    TRANSLATION.test(directory) || DOCUMENTATION.test(directory) || /(?:^|\/)\.[^/]+\/skills(?:\/|$)/.test(directory)
  );
}
