// Each regex starts at a word boundary or a literal and has bounded backtracking, so time is linear in the text.
import { isPlaceholder } from './values.ts';

export interface SecretMatch {
  /** `doubtful` may be a credential: it is never replaced, but it stops a share that has no preview. */
  kind: 'credential' | 'doubtful' | 'email' | 'home-path';
  start: number;
  end: number;
}

export interface Pattern {
  kind: SecretMatch['kind'];
  /** The value is the last capture group that participated in the match. */
  regex: RegExp;
  /** A cheaper regex that matches every text that `regex` matches. */
  prefilter?: RegExp;
  accepts?(value: string, match: RegExpExecArray): boolean;
}

export const compileRegex = (source: string, flags = 'i'): RegExp => new RegExp(source, `dg${flags}`);

export function findByPatterns(patterns: readonly Pattern[], text: string): SecretMatch[] {
  const applicablePatterns = patterns.filter(({ prefilter }) => prefilter?.test(text) ?? true);
  return applicablePatterns.flatMap(({ kind, regex, accepts }) =>
    [...text.matchAll(regex)].flatMap((match) => {
      const [start, end] = match.indices?.findLast(Boolean) ?? [0, 0];
      const value = text.slice(start, end);
      return isPlaceholder(value) || accepts?.(value, match) === false ? [] : [{ kind, start, end }];
    }),
  );
}
