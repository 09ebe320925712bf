import { createCard } from '../browser-data.ts';
import { FRONT_PAGE, LIST_PAGE } from '../paths.ts';
import type { SiteItem } from '../read-items.ts';
import { renderBadges, renderCard } from '../shared/card.ts';
import { type FacetTable, PAGE_SIZE } from '../shared/data.ts';
import { applyFilters, renderFilters } from '../shared/filters.ts';
import { formatCount, html } from '../shared/html.ts';
import { renderSyncCommand } from './commands.ts';
import { renderValidationNotice } from './error.ts';
import { renderLayout, renderSearchForm, SCRIPT_FAILURE_NOTICE, type SiteContext } from './layout.ts';

export function renderFrontPage(
  site: SiteContext,
  items: readonly SiteItem[],
  table: FacetTable,
  dataDirectory: string,
): string {
  const unarchived = items.slice(0, table.itemFacets.length);
  const typeCounts = ['lesson', 'skill'].flatMap((type) => {
    const { length } = unarchived.filter(({ item }) => item.type === type);
    return length > 0 ? formatCount(length, type) : [];
  });
  const description = `${typeCounts.join(' and ') || 'Lessons and skills'} for coding agents.`;
  const { counts } = applyFilters(table, [...unarchived.keys()], []);
  const filters = renderFilters(table.facets, counts, [], { query: '', isExpanded: false });
  return renderLayout(
    site,
    { path: FRONT_PAGE, description, app: { script: 'browse', data: dataDirectory } },
    html`<div class="hero"><div><h1>${site.title}</h1><p>${description}</p></div>
<div><p class="label">Install them all</p>${renderSyncCommand(site, '--updates auto')}
<p>If your team does not control this registry, use <code>--updates review</code>.</p></div></div>
${renderValidationNotice(site.diagnostics ?? [], { isOpen: false })}
${renderSearchForm('', 'Search by topic, command or error')}${SCRIPT_FAILURE_NOTICE}
<div class="browse">
<section class="filters requires-script" aria-label="Filters" id="filters"><div id="categories">${filters.categories}</div>
<fieldset id="tags"${!filters.hasTags && ' hidden'}><legend>Tags</legend>
<input id="tag-query" type="search" aria-label="Find a tag" placeholder="Find a tag" autocomplete="off" autocapitalize="off" spellcheck="false">
<div id="tag-list">${filters.tags}</div></fieldset></section>
<section aria-labelledby="count">
<div class="results-header"><h2 id="count" aria-live="polite" tabindex="-1">${formatCount(unarchived.length, 'item')}</h2>
<button type="button" class="link" id="clear" hidden>Clear filters</button></div>
<ol class="cards" id="results">${unarchived.slice(0, PAGE_SIZE).map((item) => renderCard(createCard(item)))}</ol>
<button type="button" class="button" id="more" hidden>Show more</button>
<noscript><p>Search needs JavaScript. <a href="${LIST_PAGE}">See all items</a>.</p></noscript>
</section></div>`,
  );
}

/** Lists every item, including archived ones, and works without JavaScript. */
export function renderListPage(site: SiteContext, items: readonly SiteItem[]): string {
  const rows = items
    .map(createCard)
    .map(
      (card) =>
        html`<li><a href="${card.page}">${card.id}</a><span>${card.title}</span><span class="badges">${renderBadges(card)}</span></li>\n`,
    );
  return renderLayout(
    site,
    { path: LIST_PAGE, title: 'All items' },
    html`<div class="heading"><h1>All items</h1></div><ul class="all-items">${rows}</ul>`,
  );
}
