import configSchema from '../../../schemas/config.schema.json' with { type: 'json' };
import type { Problem } from '../../format/diagnostic.ts';
import type { Item } from '../../format/item.ts';
import { quoteShellArgument } from '../../format/shell-quote.ts';
import { frameLessons } from '../../match/frame.ts';
import type { Subject } from '../rule.ts';

const DEFAULT_BUDGET_BYTES = configSchema.properties.injectionBudgetBytes.default;

/** Returns true if `item` is `always`, and is shortened even when no other lesson shares `budgetBytes`. */
export function isLongAlwaysLesson(item: Item, body: string, budgetBytes = DEFAULT_BUDGET_BYTES): boolean {
  if (!item.match.always || item.status !== 'active') return false;
  // The frame names the installed file, whose path depends on the machine.
  const lesson = {
    source: `registry:${item.id}`,
    title: item.title,
    body,
    path: `/home/user/.agents/lessons/registry/${item.id}.md`,
  };
  return frameLessons([lesson], budgetBytes).shortened.length > 0;
}

export function* checkAlwaysLength({ found, item, body }: Subject): Iterable<Problem> {
  if (!isLongAlwaysLesson(item, body)) return;
  yield {
    rule: 'long-always',
    severity: 'warning',
    line: 1,
    message: `This \`always\` lesson has ${Buffer.byteLength(body)} bytes and does not fit the default budget of ${DEFAULT_BUDGET_BYTES}, so agents receive only its first paragraph`,
    remedy: `Shorten it, or split it into rules with their own triggers: lessons import --split ${quoteShellArgument(found.main)}`,
  };
}
