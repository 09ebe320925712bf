import type { Problem } from '../../format/diagnostic.ts';
import { isCursorItem } from '../../format/layout.ts';
import { CONDITION_KEYS, listConditions } from '../../match/conditions/index.ts';
import type { Subject } from '../rule.ts';

/** Settings that can have no effect. */
export function* checkIdleRules({ item: { match, action }, frontmatter }: Subject): Iterable<Problem> {
  const warning = { rule: 'idle-rule', severity: 'warning' } as const;
  if (action !== 'advise' && !match.calls && !match.finish) {
    yield {
      ...warning,
      line: frontmatter.lineOf(['action']),
      message: `Only a \`calls\` rule can ${action}, so this lesson only advises`,
      remedy: 'Add a rule under `match.calls`, or remove `action`.',
    };
  }
  for (const [index, rule] of (match.calls ?? []).entries()) {
    if (listConditions(rule).length > 0) continue;
    yield {
      ...warning,
      line: frontmatter.lineOf(['match', 'calls', index]),
      message: 'The rule has no condition, so it never fires',
      remedy: `Give it one of ${CONDITION_KEYS.map((key) => `\`${key}\``).join(', ')}.`,
    };
  }
}

/** Cursor's agent picks a rule by its description, so a rule needs no trigger. */
export function* checkMissingTrigger({ found, item, frontmatter }: Subject): Iterable<Problem> {
  if (item.type !== 'lesson' || item.status !== 'active' || isCursorItem(found)) return;
  if (Object.keys(item.match).length > 0) return;
  yield {
    rule: 'no-trigger',
    severity: 'warning',
    line: frontmatter.lineOf(['match']),
    message: 'The lesson has no trigger, so it can be searched and recalled but never fires',
    remedy: 'Add `keywords`, `patterns`, `calls` or `errors` under `match:` in the frontmatter.',
  };
}
