import { compileRegex } from '../format/regex.ts';

/** Calls `search`, and throws on timeout. */
export type TimeoutRunner = <T>(search: () => T) => T;

/** Returns the text that `regex` matches, or undefined. May throw on timeout. */
export type RegexSearch = (regex: RegExp, text: string) => string | undefined;

const MAX_UNTIMED_STEPS = 10_000_000;
const WINDOW_LENGTH = 1024;
/** A host discards the whole response of a hook that times out, including other lessons' denials. */
const WINDOWED_SEARCH_TIMEOUT_MS = 2000;

export function compileLessonRegex(pattern: string, ignoreCase = false): RegExp {
  const regex = compileRegex(pattern, { ignoreCase });
  // A leading `.*` never affects whether a text matches, and makes a failed search quadratic.
  return regex.source.startsWith('.*') ? new RegExp(regex.source.replace(/^\.\*\??/, ''), regex.flags) : regex;
}

export function createTimedSearch(runWithTimeout: TimeoutRunner): RegexSearch {
  return (regex, text) =>
    isProvablyFast(regex, text) ? regex.exec(text)?.[0] : runWithTimeout(() => regex.exec(text)?.[0]);
}

/**
 * A timeout costs more than most searches. Without repeated groups and backreferences, a search branches once for its
 * start, each quantifier and each `|`. Counting escaped characters too only overestimates the cost.
 */
function isProvablyFast({ source }: RegExp, text: string): boolean {
  if (/\)[*+?{]|\\[1-9k]/.test(source)) return false;
  const countMatches = (syntax: RegExp): number => source.match(syntax)?.length ?? 0;
  return (
    (text.length + 2) ** (1 + countMatches(/[*+?{]/g)) * 2 ** countMatches(/\|/g) * source.length < MAX_UNTIMED_STEPS
  );
}

/** For guards: a long input must not hide a match, so after a timeout the search continues in overlapping windows. */
export function createWindowedSearch(runWithTimeout: TimeoutRunner): RegexSearch {
  return (regex, text) => {
    try {
      return createTimedSearch(runWithTimeout)(regex, text);
    } catch (error) {
      const matchedText = text.length > WINDOW_LENGTH ? searchWindows(regex, text, runWithTimeout) : undefined;
      if (matchedText === undefined) throw error;
      return matchedText;
    }
  };
}

function searchWindows(regex: RegExp, text: string, runWithTimeout: TimeoutRunner): string | undefined {
  const stickyRegex = new RegExp(regex, `${regex.flags}y`);
  const deadline = Date.now() + WINDOWED_SEARCH_TIMEOUT_MS;
  for (let start = 0; start < text.length && Date.now() < deadline; start += WINDOW_LENGTH / 2) {
    const matchedText = runWithTimeout(() => {
      const hit = regex.exec(text.slice(start, start + WINDOW_LENGTH));
      if (!hit) return undefined;
      // A window boundary may have satisfied an anchor, so confirm the match on the full text.
      stickyRegex.lastIndex = start + hit.index;
      return stickyRegex.exec(text)?.[0];
    });
    if (matchedText !== undefined) return matchedText;
  }
  return undefined;
}
