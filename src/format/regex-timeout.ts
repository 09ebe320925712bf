import type { Script } from 'node:vm';
import { hasCode, LessonsError } from './errors.ts';

/** Far more than a linear-time pattern needs, so that none times out on a busy machine. */
const REGEX_TIMEOUT_MS = 200;
/** Hosts kill a hook after 10 seconds and then run the call. */
const EVENT_BUDGET_MS = 4000;
const SEARCH_KEY = Symbol.for('lessons.search');

let script: Script | undefined;

/** Calls `search`, and throws after `REGEX_TIMEOUT_MS`. Only `vm` can interrupt a regular expression. */
export function runWithTimeout<T>(search: () => T): T {
  script ??= new (process.getBuiltinModule('node:vm').Script)(`globalThis[Symbol.for('${SEARCH_KEY.description}')]()`);
  Reflect.set(globalThis, SEARCH_KEY, search);
  try {
    return script.runInThisContext({ timeout: REGEX_TIMEOUT_MS });
  } catch (error) {
    if (!hasCode(error, 'ERR_SCRIPT_EXECUTION_TIMEOUT')) throw error;
    throw new LessonsError('slow-pattern', `the regular expression timed out after ${REGEX_TIMEOUT_MS} ms`);
  }
}

/** Returns a `guard` for one hook event. It throws without searching once `EVENT_BUDGET_MS` has elapsed. */
export function createBudgetedTimeout(): typeof runWithTimeout {
  const deadline = Date.now() + EVENT_BUDGET_MS;
  return (search) => {
    if (Date.now() < deadline) return runWithTimeout(search);
    const message = `the regular expressions for this call exceeded ${EVENT_BUDGET_MS} ms in total`;
    throw new LessonsError('slow-pattern', message);
  };
}
