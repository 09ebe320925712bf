import { CREDENTIAL_PATTERNS } from './credentials.ts';
import { findByPatterns, type SecretMatch } from './pattern.ts';
import { PERSONAL_DATA_PATTERNS } from './personal.ts';
import { scanValues } from './scan-values.ts';
import { findUrlPasswords } from './url-passwords.ts';
import { isPasswordLike, isRandom, isSampleValue } from './values.ts';

export type { SecretMatch };

export interface RedactionResult {
  text: string;
  /** The replaced ranges of the input, sorted and disjoint. */
  matches: SecretMatch[];
}

const REPLACEMENTS = { credential: '[REDACTED]', email: '[EMAIL]', 'home-path': '~', doubtful: undefined };

/** A regex that describes a key, such as `ghp_[A-Za-z0-9]{36}`, looks random but contains no credential. */
const CHARACTER_CLASS = /\[(?:a-[fz]|A-[FZ]|0-9){1,5}[_ +/=.-]{0,6}\](?:\{[\d,]{1,8}\})?/g;

export const isReplaced = ({ kind }: Pick<SecretMatch, 'kind'>): boolean => kind !== 'doubtful';

/** Replaces the credentials, e-mail addresses and home paths in `text`. */
export async function redactText(text: string): Promise<RedactionResult> {
  const [matches = []] = await findSensitiveValues([text]);
  return { text: replaceMatches(text, matches), matches: matches.filter(isReplaced) };
}

/** Returns the sorted, disjoint matches in each of `texts`. A credential found in one text is matched in all of them. */
export async function findSensitiveValues(texts: readonly string[]): Promise<SecretMatch[][]> {
  const { findVendorKeys } = await import('./vendor-keys.ts');
  const parts = await Promise.all(
    texts.map(async (text) => ({ text, matches: findCredentials(text, await findVendorKeys(text)) })),
  );
  const values = parts.flatMap(({ text, matches }) =>
    matches.filter(isReplaced).map(({ start, end }) => text.slice(start, end)),
  );
  const knownValues = new Set(
    values.filter((value) => isPasswordLike(value) || isRandom(value)).map((value) => value.toLowerCase()),
  );
  return parts.map(({ text, matches }) =>
    mergeOverlaps([...matches, ...findRepeats(text, knownValues), ...findByPatterns(PERSONAL_DATA_PATTERNS, text)]),
  );
}

/** Returns only the credentials in `text`, sorted and disjoint. */
export async function findSecrets(text: string): Promise<SecretMatch[]> {
  const { findVendorKeys } = await import('./vendor-keys.ts');
  return mergeOverlaps(findCredentials(text, await findVendorKeys(text))).filter(isReplaced);
}

/** Replaces context-dependent credentials before `text` is split. It skips vendor keys, so the parts still need `redact`. */
export function maskPasswords(text: string): string {
  return replaceMatches(text, mergeOverlaps(findCredentials(text, [])));
}

/** `matches` must be sorted and disjoint. Doubtful values are kept. */
export function replaceMatches(text: string, matches: readonly SecretMatch[]): string {
  const pieces = matches.map(
    ({ kind, start, end }, index) =>
      text.slice(matches[index - 1]?.end ?? 0, start) + (REPLACEMENTS[kind] ?? text.slice(start, end)),
  );
  return pieces.join('') + text.slice(matches.at(-1)?.end ?? 0);
}

function findCredentials(text: string, vendorKeys: SecretMatch[]): SecretMatch[] {
  const bySyntax = [...findUrlPasswords(text), ...findByPatterns(CREDENTIAL_PATTERNS, text)].map(
    (match): SecretMatch =>
      isSampleValue(text.slice(match.start, match.end)) || repeatsAccountName(text, match)
        ? { ...match, kind: 'doubtful' }
        : match,
  );
  // Syntax gives a value's exact range, so the token scan sees only the remaining text.
  const exactMatches = mergeOverlaps([...vendorKeys, ...bySyntax]);
  const pieces = exactMatches.map(
    ({ start, end }, index) => text.slice(exactMatches[index - 1]?.end, start) + ' '.repeat(end - start),
  );
  const remainingText = pieces.join('') + text.slice(exactMatches.at(-1)?.end);
  return [...exactMatches, ...scanValues(remainingText.replace(CHARACTER_CLASS, (match) => ' '.repeat(match.length)))];
}

/** True for a default such as `grafana:grafana`, where the password repeats a nearby user or service name. */
function repeatsAccountName(text: string, { start, end }: SecretMatch): boolean {
  const value = text.slice(start, end);
  const before = text.slice(Math.max(0, start - 120), start);
  return (
    /^[a-z]{1,32}$/.test(value) &&
    new RegExp(String.raw`(?://|(?:user(?:name)?|db|database)\W{1,4})${value}\b`, 'i').test(before)
  );
}

/** `knownValues` are in lower case, as in an id that was derived from the text. */
function findRepeats(text: string, knownValues: ReadonlySet<string>): SecretMatch[] {
  if (knownValues.size === 0) return [];
  return [...text.matchAll(/[^\s"'`=:,;()]+/g), ...text.matchAll(/[A-Za-z\d]{6,}/g)].flatMap(
    ({ 0: token, index: start }) => {
      const word = token.endsWith('.') ? token.slice(0, -1) : token;
      return knownValues.has(word.toLowerCase()) ? [{ kind: 'credential', start, end: start + word.length }] : [];
    },
  );
}

function mergeOverlaps(matches: SecretMatch[]): SecretMatch[] {
  const merged: SecretMatch[] = [];
  for (const match of matches.sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (!last || match.start >= last.end) merged.push({ ...match });
    // The end of a URL's password, together with the host, also matches as an e-mail address.
    else if (match.kind !== 'email') {
      last.end = Math.max(last.end, match.end);
      if (match.kind === 'credential') last.kind = match.kind;
    }
  }
  return merged;
}
