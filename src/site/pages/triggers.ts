import type { Example } from '../../format/generated/lesson.ts';
import type { Action } from '../../format/item.ts';
import { listConditions } from '../../match/conditions/index.ts';
import { getAdviceExclusionReason } from '../../match/select.ts';
import type { SiteItem } from '../read-items.ts';
import { renderActionBadge } from '../shared/card.ts';
import { DEFAULT_SETTINGS } from '../shared/default-settings.ts';
import {
  ACTION_DESCRIPTIONS,
  describeAdvisoryTriggers,
  describeCallRule,
  describeFinishTrigger,
  describeLessonCondition,
  FINISH_DESCRIPTION,
} from '../shared/describe-triggers.ts';
import { type Content, html, type Markup, renderCodeSpans } from '../shared/html.ts';
import { TRY_PAGE, type TryInput, toTryInput, toUrlFragment } from '../shared/try-input.ts';

const SKILL_ACTION_DESCRIPTION =
  'The agent is pointed to this skill. A host that lists skills also picks it by its description.';

export function renderTriggersSection({ item, examples, revocationReason }: SiteItem, root: string): Markup {
  const calls = (item.match.calls ?? []).filter((rule) => listConditions(rule).length > 0).map(describeCallRule);
  const finish = (item.match.finish ?? []).map(describeFinishTrigger);
  const advice = describeAdvisoryTriggers(item);
  const renderGroup = (action: Action, sentences: Markup[], effect = ACTION_DESCRIPTIONS[action]): Content =>
    sentences.length > 0 &&
    html`<div class="effect"><ul>${sentences.map((sentence) => html`<li>${sentence}</li>`)}</ul>
${item.status === 'active' && html`<p>${renderActionBadge(action)} <span>${item.type === 'skill' ? SKILL_ACTION_DESCRIPTION : effect}</span></p>`}</div>`;
  const hasAdvice = advice.length > 0 || (item.action === 'advise' && calls.length + finish.length > 0);
  const exclusionReason = hasAdvice && getAdviceExclusionReason(item, DEFAULT_SETTINGS);
  const restrictions = [
    calls.length + finish.length + advice.length === 0 &&
      'It has no trigger, so it never fires. It is found by a search, or recalled when its text matches a failed call.',
    item.status !== 'active' &&
      `It does not fire while ${revocationReason ? 'it is revoked' : `its status is ${item.status}`}.`,
    exclusionReason && html`With the default settings it gives no advice, because ${renderCodeSpans(exclusionReason)}.`,
    item.when && describeLessonCondition(item.when),
    item.scope.length > 0 && `It fires only in these projects: ${item.scope.join(', ')}.`,
  ];
  const renderExamples = (label: string, list: Example[] = []): Content =>
    list.length > 0 &&
    html`<h3 class="label">${label}</h3><ul class="examples">${list.map((example) => renderExampleLink(toTryInput(example), root))}</ul>`;
  return html`<section class="triggers" aria-labelledby="triggers"><h2 id="triggers">When it fires</h2>
${restrictions.map((text) => text && html`<p>${text}</p>`)}
${item.action === 'advise' ? renderGroup('advise', [...calls, ...advice]) : [renderGroup(item.action, calls), renderGroup('advise', advice)]}${renderGroup('advise', finish, FINISH_DESCRIPTION)}
${renderExamples('Try one that fires it', examples.fires)}${renderExamples('Try one that does not', examples.quiet)}</section>`;
}

export function renderExampleLink(input: TryInput, root: string): Markup {
  const parts = Object.entries(input).map(([key, text]) => [
    key !== 'command' && html`<small>${key}</small> `,
    text,
    ' ',
  ]);
  return html`<li><a href="${root}${TRY_PAGE}${toUrlFragment(input)}">${parts}</a></li>`;
}
