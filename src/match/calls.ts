import type { CallRule } from '../format/item.ts';
import type { CallContext, ConditionResult } from './conditions/condition.ts';
import { getExceptionSyntax, listConditions } from './conditions/index.ts';
import { listRuleFiles } from './conditions/rule-files.ts';
import { createWhenCondition } from './conditions/when.ts';
import type { TouchedFile } from './observation.ts';
import { compileLessonRegex } from './search-text.ts';
import { pickStrongestResult, type TriggerResult } from './trigger-result.ts';

/** Evaluates all conditions of `rule` on the call. Conditions on a file must hold for the same file. */
export async function matchCallRule(rule: CallRule, context: CallContext): Promise<TriggerResult | undefined> {
  const results = [];
  const errors: unknown[] = [];
  const files = await listRuleFiles(rule, context);
  for (const file of files.length > 0 ? files : [undefined]) {
    results.push(await matchConditions(rule, file, context).catch((error) => void errors.push(error)));
  }
  // An unambiguous match on one file takes precedence over an error on another.
  const result = pickStrongestResult(results);
  if (errors.length > 0 && (!result || result.mismatchReason || result.ambiguityReason)) throw errors[0];
  return result;
}

async function matchConditions(
  rule: CallRule,
  file: TouchedFile | undefined,
  context: CallContext,
): Promise<TriggerResult | undefined> {
  const conditions = listConditions({ ...rule, when: undefined });
  const results: ConditionResult[] = [];
  const errors: unknown[] = [];
  for (const { key, evaluate } of conditions) {
    try {
      const result = await evaluate({ ...context, file, results });
      if (!result)
        return results[0] && { text: results[0].text, mismatchReason: `the rule's \`${key}\` does not match` };
      if (result.mismatchReason) return result;
      results.push(result);
    } catch (error) {
      // A later condition may still exclude the call.
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
  if (!results[0]) return undefined;
  // A later condition may have narrowed the matching commands.
  const { text } = results.findLast(({ commands }) => commands) ?? results[0];
  const subjects = getExceptionSyntax(conditions) === 'regex' ? results.flatMap((result) => result.subjects ?? []) : [];
  const exception = rule.unless?.find((pattern) =>
    subjects.some((subject) => context.search(compileLessonRegex(pattern), subject) !== undefined),
  );
  if (exception !== undefined) return { text, mismatchReason: `\`unless\` has ${exception}` };
  // State is the most expensive input, so it is read last.
  for (const when of [context.when, rule.when]) {
    const result = when && (await createWhenCondition(when).evaluate({ ...context, file, results }));
    if (result?.mismatchReason) return result;
    if (result) results.push(result);
  }
  return { text, ambiguityReason: results.find((result) => result.ambiguityReason)?.ambiguityReason };
}
