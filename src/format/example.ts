// Normalizes a lesson's examples as they were typed.
import lessonSchema from '../../schemas/lesson.schema.json' with { type: 'json' };
import { mapStrings } from './call-rule.ts';
import { isMapping, normalizeKeyCase } from './key-path.ts';
import type { RuleError } from './rule-syntax.ts';
import { findClosestMatch } from './suggest.ts';
import { normalizeWhen } from './when.ts';

const STATE_KEYS = Object.keys(lessonSchema.definitions.exampleState.properties);

/** Bash does not split words at a no-break space. Inside straight quotes it is literal, as in `command`. */
const normalizeSpaces = (line: string): string =>
  line.replace(/"[^"]*"|'[^']*'|([\xa0\u2007\u202f])/g, (quoted, space) => (space ? ' ' : quoted));

const removeDotPrefix = (path: string): string => path.replace(/^\.\//, '');

export function normalizeExample(raw: unknown): unknown {
  if (Array.isArray(raw)) return raw.map(normalizeExample);
  if (!isMapping(raw)) return mapStrings(raw, normalizeSpaces);
  const example = { ...raw };
  for (const key of ['command', 'ran']) if (key in example) example[key] = mapStrings(example[key], normalizeSpaces);
  if (!isMapping(example.state)) return example;
  const { files, ...state } = normalizeKeyCase(example.state, STATE_KEYS);
  // `files` gets its list form, because validation drops a key with an empty value.
  const fileList = [files].flat().flatMap((entry: unknown) => {
    if (!isMapping(entry)) return [mapStrings(entry, removeDotPrefix)];
    if ('path' in entry) return [{ ...entry, path: mapStrings(entry.path, removeDotPrefix) }];
    return Object.entries(entry).map(([path, content]) => ({ path: removeDotPrefix(path), content }));
  });
  return { ...example, state: { ...(normalizeWhen(state) as object), ...(files ? { files: fileList } : {}) } };
}

/** An omitted key counts as matching for a guard, so an example with a misspelled key would pass for the wrong reason. */
export function findUnknownStateKeys(example: unknown): RuleError[] {
  const keys = isMapping(example) && isMapping(example.state) ? Object.keys(example.state) : [];
  return keys
    .filter((key) => !STATE_KEYS.includes(key))
    .map((key) => {
      const suggestion = findClosestMatch(key, STATE_KEYS);
      const remedy = suggestion ? `Did you mean \`${suggestion}\`?` : `Use one of ${STATE_KEYS.join(', ')}.`;
      return { rule: 'near-miss-key', key, message: `Unknown key \`${key}\` in \`state\`, which is ignored`, remedy };
    });
}
