import { createLineCounter } from '../format/line-counter.ts';
import { findSensitiveValues, isReplaced, replaceMatches, type SecretMatch } from '../redact/redact.ts';
import { assertNoCredential, isTriggerKey, isUsedByTrigger } from '../redact/triggers.ts';

/** The location of a replaced value, or of a `doubtful` one that was kept. It never contains the value. */
export interface FieldRedaction {
  kind: SecretMatch['kind'];
  field: string;
  /** One-based, within the field's text. */
  line: number;
}

interface RedactedFields<T> {
  value: T;
  /** `value` with doubtful values replaced too. Ids are derived from it. */
  strictValue: T;
  redactions: FieldRedaction[];
}

interface RedactOptions {
  /**
   * Who wrote the triggers. In a `transcript` no author can remove a credential, so it is replaced instead of rejected.
   * An `inferred` trigger was copied from a command or its output, and is redacted like any other text.
   */
  triggerOrigin?: 'author' | 'transcript' | 'inferred';
}

/**
 * Redacts the strings and string lists in `fields`. Triggers and their examples are returned unchanged.
 * Throws `credential-in-trigger` if one of them contains a credential.
 */
export async function redactFields<T extends object>(
  fields: T,
  { triggerOrigin = 'author' }: RedactOptions = {},
): Promise<RedactedFields<T>> {
  const strings = Object.entries(fields).flatMap(([field, value]) =>
    listStrings(value).map((text) => ({ field, text })),
  );
  const matchLists = await findSensitiveValues(strings.map(({ text }) => text));
  const triggerTexts = strings
    .filter(({ field }) => isTriggerKey(field) && triggerOrigin !== 'inferred')
    .map(({ text }) => text);
  const [redactedTexts, strictTexts] = [new Map<unknown, string>(), new Map<unknown, string>()];
  const redactions = strings.flatMap(({ field, text }, index) => {
    const allMatches = matchLists[index] ?? [];
    if (isTriggerKey(field) && triggerOrigin === 'author') assertNoCredential(text, allMatches, `\`${field}\``);
    const matches = allMatches.filter((match) => !isUsedByTrigger(text, match, triggerTexts));
    redactedTexts.set(text, replaceMatches(text, matches));
    strictTexts.set(
      text,
      replaceMatches(
        text,
        matches.map((match) => (isReplaced(match) ? match : { ...match, kind: 'credential' })),
      ),
    );
    const getLine = createLineCounter(text);
    return matches.map(({ kind, start }) => ({ kind, field, line: getLine(start) }));
  });
  return { value: replaceStrings(fields, redactedTexts), strictValue: replaceStrings(fields, strictTexts), redactions };
}

function replaceStrings<T extends object>(fields: T, replacements: ReadonlyMap<unknown, string>): T {
  const replaceValue = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(replaceValue) : (replacements.get(value) ?? value);
  return Object.fromEntries(Object.entries(fields).map(([field, value]) => [field, replaceValue(value)])) as T;
}

export const describeRedaction = ({ kind, field, line }: FieldRedaction): string =>
  kind === 'doubtful'
    ? `Not redacted: a value in ${field}, line ${line}, may be a credential.`
    : `Redacted: ${kind} in ${field}, line ${line}.`;

function listStrings(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(listStrings) : [];
}
