// Converts the globs of a Claude Code rule (`paths`) or of Copilot instructions (`applyTo`).
import { createPathRules, isNegated, splitGlobs } from '../cursor-rule.ts';
import { type Conversion, UnconvertibleRuleError } from './conversion.ts';

/** The globs with which each tool loads a rule in every conversation. */
const UNIVERSAL_GLOBS = { claude: ['**', '**/**'], copilot: ['*', '**', '**/*'] };

/** `directory` is the directory that the globs are relative to, from the project root. It is empty for the root. */
export function convertPathRule(format: 'claude' | 'copilot', value: unknown, directory = ''): Conversion {
  const entries = [value ?? []].flat(2);
  if (entries.some((entry) => typeof entry !== 'string'))
    throw new UnconvertibleRuleError(
      `\`${format === 'claude' ? 'paths' : 'applyTo'}\` is not a glob or a list of globs`,
    );
  const globs = (entries as string[]).flatMap(splitGlobs).filter(Boolean);
  const [included, excluded] = [globs.filter((glob) => !isNegated(glob)), globs.filter(isNegated)];
  if (included.length === 0 && excluded.length > 0) throw new UnconvertibleRuleError('Every glob is negated');
  if (globs.length === 0 && format === 'copilot')
    return { match: {}, losses: ['It has no `applyTo`, so it can be searched and recalled but never fires'] };
  const isUniversal = globs.length === 0 || included.some((glob) => UNIVERSAL_GLOBS[format].includes(glob));
  if (isUniversal && excluded.length === 0 && !directory) return { match: { always: true }, losses: [] };

  const paths = (isUniversal ? ['**'] : included)
    .flatMap((glob) => (format === 'claude' ? addDirectoryContents(glob) : [glob]))
    .map((glob) => resolveGlob(glob, directory));
  const exceptions = excluded.map((glob) => `!${resolveGlob(glob.slice(1), directory)}`);
  const isReincluded = globs.findLastIndex((glob) => !isNegated(glob)) > globs.findIndex(isNegated);
  const losses =
    excluded.length > 0 && isReincluded ? ['A negated glob also excludes files from the globs after it'] : [];
  return { match: { calls: createPathRules([...new Set(paths)], exceptions) }, losses };
}

/** As in .gitignore, a Claude Code glob that names a directory matches the files below it. */
function addDirectoryContents(glob: string): string[] {
  if (/[^*]\/\*$/.test(glob)) return [`${glob}*`];
  return /(?:^|\/)\.?[^/.*{}]+$/.test(glob) ? [glob, `${glob}/`] : [glob];
}

function resolveGlob(glob: string, directory: string): string {
  const relativeGlob = glob.replace(/^\.?\//, '');
  const isName = !/\/./.test(glob);
  // Without a slash, a glob that was anchored to the root would match in every directory.
  const prefix = directory ? `${directory}/${isName ? '**/' : ''}` : isName || /\/./.test(relativeGlob) ? '' : './';
  // Parentheses are literal in these tools, as in the route `app/(auth)`.
  return (prefix + relativeGlob).replace(/(?<![!@+*?])\(([^()|]*)\)/g, '[(]$1[)]');
}
