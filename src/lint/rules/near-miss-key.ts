import cursorRuleSchema from '../../../schemas/cursor-rule.schema.json' with { type: 'json' };
import lessonSchema from '../../../schemas/lesson.schema.json' with { type: 'json' };
import skillSchema from '../../../schemas/skill.schema.json' with { type: 'json' };
import { CALL_RULE_KEYS } from '../../format/call-rule.ts';
import type { Problem } from '../../format/diagnostic.ts';
import { isCursorItem } from '../../format/layout.ts';
import type { KeyPath } from '../../format/lenient-yaml.ts';
import { findClosestMatch } from '../../format/suggest.ts';
import { WHEN_KEYS } from '../../format/when.ts';
import type { Subject } from '../rule.ts';

const getSchemaKeys = ({ properties }: { properties: object }): string[] => Object.keys(properties);
const LESSON_KEYS = getSchemaKeys(lessonSchema);
const MATCH_KEYS = getSchemaKeys(lessonSchema.properties.match);
/** The keys that decide which calls a guard denies. */
const GUARD_KEYS = ['match', 'calls', 'finish', 'scope', 'status', ...CALL_RULE_KEYS];

/** Outside call rules unknown keys are allowed, so only misspelled or misplaced known keys are reported. */
export function* checkMisspelledKeys({ found, item, frontmatter }: Subject): Iterable<Problem> {
  for (const [path, value, knownKeys] of listMappings(found, frontmatter.data)) {
    for (const key of typeof value === 'object' && !Array.isArray(value) ? Object.keys(value ?? {}) : []) {
      if (knownKeys.includes(key)) continue;
      const suggestion = suggestKey(key, knownKeys, found.type === 'lesson' ? path.join('.') : undefined);
      if (!suggestion) continue;
      const [intendedKey, location] = suggestion;
      const changesGuard =
        intendedKey === 'action'
          ? item.match.calls !== undefined
          : item.action !== 'advise' && GUARD_KEYS.includes(intendedKey);
      yield {
        rule: 'near-miss-key',
        severity: changesGuard ? 'error' : 'warning',
        line: frontmatter.lineOf([...path, key]),
        message: `Unknown key \`${key}\`: did you mean \`${intendedKey}\`${location}?`,
        remedy: 'Correct the key, or it has no effect.',
      };
    }
  }
}

function suggestKey(
  key: string,
  knownKeys: string[],
  lessonLevel: string | undefined,
): [meant: string, location: string] | undefined {
  const intendedKey = findClosestMatch(key, knownKeys);
  if (intendedKey) return [intendedKey, ''];
  if (lessonLevel !== '' && lessonLevel !== 'match') return undefined;
  const trigger = findClosestMatch(key, MATCH_KEYS);
  if (trigger) return [trigger, ' under `match`'];
  if (LESSON_KEYS.includes(key)) return [key, ' at the top level'];
  if (lessonLevel === 'match' && WHEN_KEYS.includes(key)) return [key, ' under `when`'];
  const isCondition = lessonLevel === 'match' ? CALL_RULE_KEYS.includes(key) : key === 'unless';
  return isCondition ? [key, ' in a rule under `match.calls`'] : undefined;
}

function* listMappings(found: Subject['found'], data: Record<string, unknown>): Iterable<[KeyPath, unknown, string[]]> {
  if (found.type === 'skill') {
    yield [[], data, getSchemaKeys(skillSchema)];
    return;
  }
  yield [[], data, isCursorItem(found) ? [...LESSON_KEYS, ...getSchemaKeys(cursorRuleSchema)] : LESSON_KEYS];
  yield [['match'], data.match, MATCH_KEYS];
  yield [['examples'], data.examples, getSchemaKeys(lessonSchema.properties.examples)];
}
