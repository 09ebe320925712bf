import type { Action } from '../../format/item.ts';
import type { Card } from './data.ts';
import { type Content, html, type Markup } from './html.ts';

const ACTION_LABELS: Record<Action, string> = { advise: 'Advises', pause: 'Pauses', ask: 'Asks', block: 'Blocks' };

export function renderActionBadge(action: Action): Markup {
  return html`<span class="badge ${action}">${ACTION_LABELS[action]}</span>`;
}

export function renderBadges({
  type,
  kind,
  status,
  effectiveAction,
}: Pick<Card, 'type' | 'kind' | 'status' | 'effectiveAction'>): Content {
  return [
    status === 'active'
      ? effectiveAction !== null && effectiveAction !== 'advise' && renderActionBadge(effectiveAction)
      : html`<span class="badge inactive">${status}</span>`,
    html`<span class="badge ${type}">${kind ?? type}</span>`,
  ];
}

/** `highlight` can mark the terms that a query matched. */
export function renderCard(card: Card, highlight = (text: string): Content => text): Markup {
  const { id, title, description, tags, page } = card;
  return html`<li class="card"><div class="card-head"><h3><a href="${page}">${highlight(title || id)}</a></h3>
<span class="badges">${renderBadges(card)}</span></div>${description && html`<p>${highlight(description)}</p>`}
<div class="card-foot"><code>${id}</code>${tags.map((tag) => html`<span class="tag">${tag}</span>`)}</div></li>`;
}
