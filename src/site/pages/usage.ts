import type { Item } from '../../format/item.ts';
import { formatBytes } from '../../format/limits.ts';
import { getItemPagePath } from '../paths.ts';
import { formatCount, html, type Markup } from '../shared/html.ts';
import { type SiteUsage, USAGE_PAGE, type UsageRow } from '../shared/usage.ts';
import { renderLayout, type SiteContext } from './layout.ts';

const OUTCOMES = ['followed', 'overridden', 'resolved', 'recurred'] as const;
const COLUMNS = ['Item', 'Firings', 'Followed', 'Overridden', 'Resolved', 'Recurred', 'Context', 'Last week fired'];
const [BAR_STEP, CHART_HEIGHT] = [5, 20];

const renderItemLink = (item: Item): Markup =>
  html`<a href="${getItemPagePath(item)}">${item.type === 'skill' && 'skill:'}${item.id}</a>`;

/** Each chart has its own scale. */
function renderChart(weeklyFirings: number[]): Markup {
  const peak = Math.max(...weeklyFirings);
  const bars = weeklyFirings.map(
    (count, index) =>
      count > 0 && `M${index * BAR_STEP + 2} ${CHART_HEIGHT}v-${Math.ceil((count / peak) * CHART_HEIGHT)}`,
  );
  const label = `Firings in each week, oldest first: ${weeklyFirings.join(', ')}`;
  return html`<svg class="chart" role="img" width="${weeklyFirings.length * BAR_STEP}" height="${CHART_HEIGHT}"><title>${label}</title><path d="${bars}"/></svg>`;
}

function renderRow({ item, weeklyFirings, outcomes, bytes, lastWeek = '' }: UsageRow): Markup {
  const firings = weeklyFirings.reduce((sum, count) => sum + count, 0);
  const counts = [firings, ...OUTCOMES.map((name) => outcomes?.[name] ?? 0)].map((count) => html`<td>${count}</td>`);
  return html`<tr><th scope="row">${renderItemLink(item)}</th>${counts}<td data-value="${bytes}">${formatBytes(bytes)}</td><td>${lastWeek}</td><td>${renderChart(weeklyFirings)}</td></tr>\n`;
}

export function renderUsagePage(
  site: SiteContext,
  { machines, conversations, firstWeek, recommendations, rows }: SiteUsage,
): string {
  const actions = recommendations.map(
    ({ item, message, command }) => html`<li>${renderItemLink(item)}: ${message} <code>${command}</code></li>`,
  );
  const lead =
    machines > 0
      ? html`${formatCount(conversations, 'conversation')} on ${formatCount(machines, 'machine')} since ${firstWeek}. Outcomes are observations, not proof of cause.`
      : html`No machine has shared its counts yet. Each runs <code>lessons stats --share</code>.`;
  return renderLayout(
    site,
    { path: USAGE_PAGE, title: 'Usage', app: { script: 'usage', data: '' } },
    html`<div class="usage"><div class="heading"><h1>Usage</h1><p class="lead">${lead}</p></div>
${actions.length > 0 && html`<section class="panel"><h2>What to do</h2><p>From the last 90 days.</p><ul>${actions}</ul></section>`}
<div class="table" role="region" aria-label="Usage of each item" tabindex="0"><table>
<thead><tr>${COLUMNS.map((name) => html`<th scope="col" data-sortable>${name}</th>`)}<th scope="col">By week</th></tr></thead>
<tbody>
${rows.map(renderRow)}</tbody></table></div></div>`,
  );
}
