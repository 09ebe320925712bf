export const splitTokens = (text: string): string[] => text.match(/\w+/g) ?? [];

const QUOTING = /\\\n|\$?['"]|\\/g;
/** Tokens that are concatenated by quote removal. */
const JOINED = new RegExp(`\\b\\w+(?:(?:${QUOTING.source})+\\w+)+`, 'g');

/** Returns texts that contain every token that a command in `line` could have after quote removal. */
export function getTokenTexts(line: string): string[] {
  const texts = line.includes("$'") ? [line, line.replace(/\\[nt]/g, ' ')] : [line];
  return texts.flatMap((text) => [text, (text.match(JOINED) ?? []).join(' ').replace(QUOTING, '')]);
}

export function hasToken(text: string, token: string): boolean {
  for (let index = text.indexOf(token); index >= 0; index = text.indexOf(token, index + token.length)) {
    if (!/\w/.test(text.charAt(index - 1) + text.charAt(index + token.length))) return true;
  }
  return false;
}
