import { toFailure } from '../format/errors.ts';
import { toSingleLine } from '../match/frame.ts';
import type { HookResponse } from './event.ts';
import type { HookContext } from './select-response.ts';
import { readSessionLog } from './session-log.ts';
import { summarizeTurn } from './usage.ts';

/** Returns the agent to work if a `finish` rule is unmet, and otherwise reports the lessons of the turn. */
export async function handleTurnEnd(context: HookContext, logFile: string): Promise<HookResponse> {
  const response = await applyFinishRules(context, logFile).catch((error): HookResponse => {
    return { notice: `lessons: The \`finish\` rules were not checked: ${toSingleLine(toFailure(error).message, 400)}` };
  });
  if (response.continuation) return response;
  return { notice: [response.notice, summarizeTurn(logFile)].filter(Boolean).join('\n') };
}

async function applyFinishRules(context: HookContext, logFile: string): Promise<HookResponse> {
  const records = readSessionLog(logFile);
  if (context.hookEvent.agent || !records.some(({ event }) => event === 'steps')) return {};
  return (await import('./finish-turn.ts')).respondToTurnEnd(context, records);
}
