// Markdown that summarizes changes. All that an author wrote goes into code spans, so it cannot link, mention or hide.

import { REGISTRY_CONFIG } from '../../lint/levels.ts';
import { describeRule, formatPhrase } from '../../match/conditions/index.ts';
import { describeWhen } from '../../match/conditions/when.ts';
import { describeFinishRule } from '../../match/finish-rule.ts';
import { redactText } from '../../redact/redact.ts';
import { renderIncludeChange } from './include-markdown.ts';
import type { BaseComparison, ItemChange, RevocationChange } from './item-change.ts';

const MAX_ROWS = 200;
const CODE_SPAN = /(`+)(.+?)\1/g;

export function formatInlineCode(text: string): string {
  const plain = text.replace(/[\p{C}\s]+/gu, ' ').trim();
  const longest = [...plain.matchAll(/`+/g)].reduce((max, [run]) => Math.max(max, run.length), 0);
  const fence = '`'.repeat(longest + 1);
  return longest > 0 ? `${fence} ${plain} ${fence}` : `${fence}${plain || ' '}${fence}`;
}

export function renderChangeSections(comparison: BaseComparison): string[] {
  const { changes, configChanged, includeChanges = [], revocationChanges = [] } = comparison;
  const formatTotal = (kind: ItemChange['change']): string =>
    `${changes.filter(({ change }) => change === kind).length} ${kind}`;
  const alerts = [...truncateRows(revocationChanges.map(renderRevocation)), ...changes.flatMap(renderAlerts)];
  if (configChanged) alerts.push(`- **Changes the levels of the rules** in ${formatInlineCode(REGISTRY_CONFIG)}`);
  const includes = includeChanges.map((change) => renderIncludeChange(change, formatInlineCode));
  return [
    `## Lessons and skills: ${formatTotal('added')}, ${formatTotal('changed')}, ${formatTotal('removed')}`,
    ...(alerts.length > 0 ? ['', '### Look closely', '', ...alerts] : []),
    ...(includes.length > 0 ? ['', '### Includes', '', ...truncateRows(includes)] : []),
    ...(changes.length > 0 ? ['', '### Items', '', ...truncateRows(changes.map(renderItem))] : []),
  ];
}

function renderRevocation({ change, id, digest, reason, isGuard, isKnownVersion }: RevocationChange): string {
  const subject = formatInlineCode(id) + (digest ? ` at ${formatInlineCode(digest)}` : '');
  if (change === 'removed') return `- **Withdraws the revocation**: ${subject}`;
  const label = isGuard ? 'Revokes a guard, without review by subscribers' : 'Revokes';
  const note = isKnownVersion ? '' : ` (neither side of this change has that ${digest ? 'version' : 'item'})`;
  return `- **${label}**: ${subject}${note}, because ${formatInlineCode(reason)}`;
}

function renderAlerts(change: ItemChange): string[] {
  const { type, id, action, newlyDenies, noLongerDenies, mayWeakenGuard, codeFindings } = change;
  return [
    ...(newlyDenies ? [`- **Newly denies calls** (${action}): ${formatInlineCode(id)}`] : []),
    ...(noLongerDenies ? [`- **No longer denies calls**: ${formatInlineCode(id)}`] : []),
    ...(mayWeakenGuard ? [`- **May weaken a guard**: ${formatInlineCode(id)}`] : []),
    ...truncateRows(
      codeFindings.map(
        ({ path, reason }) =>
          `- **Can run code or grant a permission**: ${formatInlineCode(type === 'skill' ? `${id}/${path}` : path)} ${reason}`,
      ),
    ),
  ];
}

function renderItem({ change, type, id, action, triggers, when, scope, includedFrom }: ItemChange): string {
  const { calls = [], finish = [], ...otherTriggers } = triggers;
  const entries = [
    ...calls.map((rule) => `  - calls: the agent ${describeRule(rule, formatInlineCode)}`),
    ...finish.map((rule) => `  - finish: the agent ${describeFinishRule(rule, formatInlineCode)}`),
    ...Object.entries(otherTriggers).map(
      ([key, values]) => `  - ${key}: ${[values].flat().map(String).map(formatInlineCode).join(', ')}`,
    ),
  ];
  const condition = when ? [`  - only when ${formatPhrase(describeWhen(when), formatInlineCode)}`] : [];
  if (scope.length > 0) condition.push(`  - only in ${scope.map(formatInlineCode).join(' or ')}`);
  const effect = type === 'skill' ? '' : ` (${action && entries.length > 0 ? action : 'never fires'})`;
  const origin = includedFrom ? ` from ${formatInlineCode(includedFrom.name)}` : '';
  return [`- ${change} ${type} ${formatInlineCode(id)}${origin}${effect}`, ...entries, ...condition].join('\n');
}

export function truncateRows(rows: string[]): string[] {
  return rows.length > MAX_ROWS ? [...rows.slice(0, MAX_ROWS), `- and ${rows.length - MAX_ROWS} more`] : rows;
}

/** Joins `blocks` of lines, and redacts the credentials in their code spans. */
export async function renderDocument(...blocks: string[][]): Promise<string> {
  const text = blocks.flatMap((lines) => (lines.length > 0 ? [lines.join('\n')] : [])).join('\n\n');
  // One span at a time, since a finding that ran into the next would take the fences with it.
  const spans: string[] = [];
  for (const [, , content = ''] of text.matchAll(CODE_SPAN))
    spans.push(formatInlineCode((await redactText(content)).text));
  let spanIndex = 0;
  return `${text.replace(CODE_SPAN, () => spans[spanIndex++] as string)}\n`;
}
