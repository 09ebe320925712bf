// Imports a regex parser, so hooks must load this module only to rebuild the index.
import type { CallRule, Item } from '../../format/item.ts';
import { listConditions } from '../conditions/index.ts';
import { getToolKeys } from '../conditions/tool.ts';
import { toCallRules } from '../finish-rule.ts';
import type { MatchInput } from '../match.ts';
import { getKeywordLiterals, splitSkillName } from '../phrases.ts';
import { Channel, hashWord } from './keys.ts';
import { CLAUSE_KEYS, CLAUSE_WORDS, NEARLY } from './layout.ts';
import { linkIndex, moveRarestKeysFirst } from './link.ts';
import { combineRequirements, extractRegexLiterals } from './literals.ts';
import { type Requirements, requireLiterals } from './requirements.ts';

/** The keys that an observation needs for a match (`fires`) and, where fewer suffice, for a near miss (`nearly`). */
type Clauses = Record<'fires' | 'nearly', Requirements<number>>;

/** Returns an index for `matchIndex`. Each entry's `data` must be serializable as JSON. */
export function compileIndex(entries: readonly MatchInput<unknown>[]): Uint8Array {
  return linkIndex([{ clauses: compileClauses(entries.map(({ item }) => item)), count: entries.length }], entries);
}

/** Encodes the clauses of `items` for `linkIndex`. */
export function compileClauses(items: readonly Item[]): Int32Array {
  const clauses = items.flatMap((item, itemIndex) => {
    const { fires, nearly } = buildClauses(item);
    return [
      ...fires.map((keys) => ({ keys, target: 2 * itemIndex })),
      ...nearly.map((keys) => ({ keys, target: 2 * itemIndex + NEARLY })),
    ];
  });
  const words = new Int32Array(clauses.length * CLAUSE_WORDS);
  for (const [clauseIndex, { keys, target }] of clauses.entries()) {
    const offset = clauseIndex * CLAUSE_WORDS;
    // Evenly spaced keys cover most of a literal, because its n-grams overlap.
    for (let slot = 0; slot < CLAUSE_KEYS; slot++)
      words[offset + slot] = keys[Math.round((slot * (keys.length - 1)) / (CLAUSE_KEYS - 1))] ?? 0;
    words[offset + CLAUSE_KEYS] = target;
  }
  moveRarestKeysFirst(words);
  return words;
}

function buildClauses(item: Item): Clauses {
  const { keywords = [], patterns = [], errors = [], tools = [], calls = [], finish = [], always } = item.match;
  const rules = [...calls, ...finish.flatMap((rule) => Object.values(toCallRules(rule)).flat())].map(buildCallClauses);
  const fires = [
    ...requireLiterals(Channel.prose, keywords.map(getKeywordLiterals)),
    ...requireLiterals(Channel.prose, patterns.flatMap(extractRegexLiterals)),
    ...requireLiterals(Channel.failure, errors.flatMap(extractRegexLiterals)),
    ...tools.map(getToolKeys),
    ...rules.flatMap((rule) => rule.fires),
    ...(finish.length > 0 ? [[hashWord(Channel.start, 'end')]] : []),
    ...(always ? [[hashWord(Channel.start)]] : []),
    ...(item.type === 'skill' ? requireLiterals(Channel.prose, [splitSkillName(item)]) : []),
  ];
  const nearly = rules.flatMap((rule) => rule.nearly);
  return item.status === 'active' ? { fires, nearly } : { fires: [], nearly: [...fires, ...nearly] };
}

function buildCallClauses(rule: CallRule): Clauses {
  const [first = [], ...others] = listConditions(rule).flatMap(({ getIndexKeys }) =>
    getIndexKeys(extractRegexLiterals),
  );
  return { fires: others.reduce(combineRequirements, first), nearly: others.length > 0 ? first : [] };
}
