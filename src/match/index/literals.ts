import { type AST, RegExpParser } from '@eslint-community/regexpp';
import { compileRegex } from '../../format/regex.ts';
import type { Requirements } from './requirements.ts';

const MAX_ALTERNATIVES = 128;
/** In an outline of a regex, the placeholder for arbitrary text. */
const GAP = '\0';
/** The placeholder for any whitespace, an anchor or a word boundary. */
const BOUNDARY = '\n';

/**
 * Requires both `a` and `b`. Above MAX_ALTERNATIVES it requires only a prefix of each alternative of `b`, so that those
 * with a common prefix merge. Requiring fewer elements cannot lose a match.
 */
export function combineRequirements<T>(a: Requirements<T>, b: Requirements<T>): Requirements<T> {
  if (!exceedsLimit(a, b)) return a.flatMap((first) => b.map((second) => first.concat(second)));
  const prefixLength = b.reduce((longest, { length }) => Math.max(longest, length), 0) >> 1;
  const prefixes = b.map((elements) => elements.slice(0, prefixLength));
  return combineRequirements(a, [...new Map(prefixes.map((prefix) => [prefix.join(), prefix])).values()]);
}

const exceedsLimit = (a: unknown[], b: unknown[]): boolean =>
  a.length > 1 && b.length > 1 && a.length * b.length > MAX_ALTERNATIVES;

/** Returns the substrings that every match contains, ignoring case. A newline means whitespace or a word boundary. */
export function extractRegexLiterals(source: string): Requirements<string> {
  try {
    const pattern = new RegExpParser().parsePattern(compileRegex(source).source);
    return getOutlines(pattern).map((outline) => outline.split(GAP).filter(Boolean));
  } catch {
    // Require nothing, so that the matcher runs and reports the invalid pattern.
    return [[]];
  }
}

function getOutlines(node: AST.Pattern | AST.Element): string[] {
  switch (node.type) {
    case 'Pattern':
    case 'Group':
    case 'CapturingGroup':
      return [...new Set(node.alternatives.flatMap(getSequenceOutlines))];
    case 'Character':
      return [hasSimpleCaseFolding(node.value) ? String.fromCharCode(node.value) : GAP];
    case 'CharacterSet':
      return [node.kind === 'space' && !node.negate ? BOUNDARY : GAP];
    case 'Quantifier': {
      const once = node.min > 0 ? getOutlines(node.element) : [''];
      // With several alternatives, the last repetition may use a different one than the first.
      return once.map((outline) => outline + GAP + (once.length === 1 && outline.length === 1 ? outline : ''));
    }
    case 'Assertion':
      if ('negate' in node && node.negate) return [''];
      return 'alternatives' in node
        ? node.alternatives.flatMap(getSequenceOutlines).map((outline) => GAP + outline + GAP)
        : [BOUNDARY];
    default:
      return [GAP];
  }
}

function getSequenceOutlines({ elements }: AST.Alternative): string[] {
  let starts = [''];
  for (const element of elements) {
    const all = getOutlines(element);
    const next = exceedsLimit(starts, all) ? [GAP] : all;
    starts =
      next.length === 1
        ? starts.map((start) => start + next[0])
        : starts.flatMap((start) => next.map((end) => start + end));
  }
  return starts;
}

/** ASCII, Chinese and Japanese. For other scripts, a regex and `toLowerCase` can disagree about case. */
const hasSimpleCaseFolding = (code: number): boolean => code < 0x80 || (code >= 0x3040 && code < 0xa000);
