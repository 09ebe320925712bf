import type { Saved } from '../capture/add/save.ts';
import type { Triggers } from '../format/item.ts';
import { describeRule } from '../match/conditions/index.ts';
import { describeFinishRule } from '../match/finish-rule.ts';
import type { Output } from './output.ts';

const VERBS = { advise: 'Advises on', pause: 'Pauses', ask: 'Asks the user before', block: 'Blocks' } as const;

export function describeTriggers({
  calls = [],
  finish = [],
  keywords = [],
  patterns = [],
  tools = [],
  errors = [],
  always,
}: Triggers): string {
  return [
    ...calls.map((rule) => `a call that ${describeRule(rule, (text) => `\`${text}\``)}`),
    ...finish.map((rule) => `an agent that ${describeFinishRule(rule, (text) => `\`${text}\``)}`),
    ...[...keywords, ...patterns].map((phrase) => `the phrase "${phrase}"`),
    ...tools.map((tool) => `the tool ${tool}`),
    ...errors.map((error) => `the error /${error}/`),
    ...(always ? ['the start of every conversation'] : []),
  ].join(', and ');
}

export function printSaved({ id, path, created, occurrences, action, scope, match, advice }: Saved, out: Output): void {
  if (created) out.line(['green', 'Saved '], ['cyan', id], ['dim', ` in ${path}`]);
  else out.line(['cyan', id], ` already says this, and has now been seen ${occurrences} times.`);
  const triggers = describeTriggers(match);
  if (triggers) out.line(`${VERBS[action]} ${triggers}${scope.length > 0 ? `, only in ${scope.join(' and ')}` : ''}.`);
  if (action === 'advise' && match.calls)
    out.line([
      'dim',
      `Advice reaches the agent only after the call has run. To stop the call first: lessons edit ${id} --action pause`,
    ]);
  printAdvice(advice, out);
}

export function printAdvice(advice: string[], out: Output): void {
  for (const line of advice) out.line(['yellow', 'note: '], line);
}
