import { runInNewContext } from 'node:vm';
import type { Problem } from '../../format/diagnostic.ts';
import { hasCode } from '../../format/errors.ts';
import type { Triggers } from '../../format/item.ts';
import type { KeyPath } from '../../format/lenient-yaml.ts';
import { compileRegex } from '../../format/regex.ts';
import type { Subject } from '../rule.ts';
import { listRegexes } from '../rules/bad-regex.ts';

// Deep nesting makes the analysis itself exponential. A real pattern takes a few milliseconds.
const ANALYSIS_TIMEOUT_MS = 3000;

export async function* checkRegexCost({ item, frontmatter }: Subject): AsyncIterable<Problem> {
  for (const [path, regex] of compileTriggerRegexes(item.match)) {
    const costError = hasRepeatedGroup(regex) && (await getCostError(regex));
    if (costError)
      yield { rule: 'slow-regex', severity: 'error', line: frontmatter.lineOf(['match', ...path]), ...costError };
  }
}

async function getCostError(regex: RegExp): Promise<Pick<Problem, 'message' | 'remedy'> | undefined> {
  const { findExponentialPart } = await import('./exponential.ts');
  try {
    const part = runInNewContext('find(regex)', { find: findExponentialPart, regex }, { timeout: ANALYSIS_TIMEOUT_MS });
    if (!part) return undefined;
    return {
      message: `${part.slice(0, 80)} can match one text in many ways, so the time for a miss doubles with each character`,
      remedy: 'Rewrite it so that each character has one way to match: `(a+)+` as `a+`, `(.|\\s)*` as `[\\s\\S]*`.',
    };
  } catch (error) {
    if (!(error instanceof RangeError) && !hasCode(error, 'ERR_SCRIPT_EXECUTION_TIMEOUT')) throw error;
    return { message: 'The pattern is too complex to analyze', remedy: 'Split it into simpler ones.' };
  }
}

/** Compiles a lesson's regular expressions, skipping the invalid ones, which `bad-regex` reports. */
export function compileTriggerRegexes(match: Triggers): [KeyPath, RegExp][] {
  return [...listRegexes(match)].flatMap(([path, pattern]): [KeyPath, RegExp][] => {
    try {
      return pattern ? [[path, compileRegex(pattern, { ignoreCase: path[0] === 'patterns' })]] : [];
    } catch {
      return [];
    }
  });
}

/** Only such a pattern can have exponential cost. */
const hasRepeatedGroup = ({ source }: RegExp): boolean => /\)[*+{]/.test(source);

/** Returns true if `regex` is safe to run on a short text with no timeout. */
export const isSafeWithoutTimeout = (regex: RegExp): boolean =>
  !hasRepeatedGroup(regex) && regex.source.split(/[*+{]/).length <= 8;
