import picomatch from 'picomatch';
import type { CursorRuleFrontmatter } from './generated/cursor-rule.ts';
import type { Triggers } from './item.ts';
import { normalizePathText, unwrapValue } from './typography.ts';

// A keyword matches the start of a word, so Go is `golang`, and C has none.
const LANGUAGES = new Map(
  Object.entries({
    'c#': 'cs',
    'c++': 'cpp cc cxx hpp',
    elixir: 'ex exs',
    golang: 'go',
    java: 'java',
    javascript: 'js jsx mjs cjs',
    kotlin: 'kt kts',
    php: 'php',
    python: 'py',
    ruby: 'rb',
    rust: 'rs',
    solidity: 'sol',
    svelte: 'svelte',
    swift: 'swift',
    terraform: 'tf',
    typescript: 'ts tsx',
    vue: 'vue',
  }).flatMap(([language, extensions]) => extensions.split(' ').map((extension) => [extension, language] as const)),
);

const MAX_PATH_RULES = 50;

/** Returns `match` plus the triggers that correspond to a Cursor rule's `globs` and `alwaysApply`. */
export function convertCursorTriggers({ globs = [], alwaysApply }: CursorRuleFrontmatter, match: Triggers): Triggers {
  const allGlobs = globs.flatMap(splitGlobs);
  const paths = allGlobs.filter((glob) => !isNegated(glob) && !/^!?[*/]*(\.\*)?$/.test(glob));
  const extensions = paths.flatMap((glob) => /\*\.\{?([\w,]+)\}?$/.exec(glob)?.[1]?.split(',') ?? []);
  const keywords = new Set([
    ...(match.keywords ?? []),
    ...extensions.flatMap((extension) => LANGUAGES.get(extension) ?? []),
  ]);
  return {
    ...match,
    ...(keywords.size > 0 && { keywords: [...keywords] }),
    ...(paths.length > 0 && { calls: [...(match.calls ?? []), ...createPathRules(paths, allGlobs.filter(isNegated))] }),
    ...(alwaysApply && { always: true }),
  };
}

// `!(a|b)` is an extglob, not a negation.
export const isNegated = (glob: string): boolean => /^![^(]/.test(glob);
// As in .gitignore, a glob with no inner slash matches at any depth.
const anchorGlob = (glob: string): string => (/\/./.test(glob) ? glob : `**/${glob}`);

export function createPathRules(paths: string[], negatedGlobs: string[]): NonNullable<Triggers['calls']> {
  if (negatedGlobs.length === 0) return paths.map((path) => ({ path }));
  const unless = negatedGlobs.flatMap((negatedGlob) => {
    const glob = anchorGlob(negatedGlob.slice(1)).replace(/^\.?\/|\/$/g, '');
    const variants = glob.endsWith('*') || /\*\.[^/]+$/.test(glob) ? [glob] : [glob, `${glob}/**`];
    return variants.map((variant) => picomatch.makeRe(variant || '/', { dot: true, windows: false }).source);
  });
  // Every rule repeats `unless`, so many globs become one rule.
  const globs = paths.length > MAX_PATH_RULES ? [`{${paths.map(anchorGlob).join(',')}}`] : paths;
  return globs.map((path) => ({ path, unless }));
}

// A comma inside braces belongs to the glob.
export function splitGlobs(text: string): string[] {
  const globs = text.replace(/^\[(.*)\]$/, '$1').match(/(?:\{[^{}]*\}|[^,])+/g) ?? [];
  return globs.map((glob) => normalizePathText(unwrapValue(glob)).replace(/^["']|["']$/g, ''));
}
