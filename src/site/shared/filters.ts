import type { Facet, FacetTable } from './data.ts';
import { type Content, html, type Markup } from './html.ts';

const CATEGORY_LABELS = { type: 'Type', kind: 'Kind' } as const;
const COLLAPSED_TAG_COUNT = 10;

interface FilterResult {
  ordinals: number[];
  /** For each facet, the result count if it were selected. */
  counts: number[];
}

/** Keeps the `candidates` that have every `selected` facet. Selecting a type or kind replaces the previous one. */
export function applyFilters(
  { facets, itemFacets: listed }: FacetTable,
  candidates: readonly number[],
  selected: readonly Facet[],
): FilterResult {
  const selectedIndexes = selected.map((facet) => facets.findIndex((other) => isSameFacet(facet, other)));
  const counts = facets.map(() => 0);
  const ordinals = candidates.filter((ordinal) => {
    const facetIndexes = listed[ordinal] ?? [];
    const unmet = selected.filter((_, index) => !facetIndexes.includes(selectedIndexes[index] as number));
    for (const facetIndex of facetIndexes) {
      if (unmet.every((facet) => areMutuallyExclusive(facet, facets[facetIndex] as Facet)))
        (counts[facetIndex] as number)++;
    }
    return unmet.length === 0;
  });
  return { ordinals, counts };
}

export const isSameFacet = (a: Facet, b: Facet): boolean => a.group === b.group && a.value === b.value;
export const areMutuallyExclusive = (a: Facet, b: Facet): boolean => a.group === b.group && a.group !== 'tag';

/** Which tags are listed. */
export interface TagView {
  query: string;
  isExpanded: boolean;
}

type FacetOption = Facet & { count: number; isSelected: boolean };

/** Renders the facets that are selected or have results. `categories` are the types and kinds. */
export function renderFilters(
  facets: Facet[],
  counts: number[],
  selected: Facet[],
  tagView: TagView,
): { categories: Content; tags: Content; hasTags: boolean } {
  const unknown = selected.filter((facet) => !facets.some((known) => isSameFacet(facet, known)));
  const options = [...facets, ...unknown].map((facet, index) => ({
    count: counts[index] ?? 0,
    isSelected: selected.some((other) => isSameFacet(facet, other)),
    ...facet,
  }));
  const listOptions = (name: string): FacetOption[] =>
    options.filter(({ group, count, isSelected }) => group === name && (count > 0 || isSelected));
  const categories = Object.entries(CATEGORY_LABELS).map(([name, label]) => {
    const buttons = listOptions(name).map(renderFacetButton);
    return buttons.length > 0 && html`<fieldset><legend>${label}</legend>${buttons}</fieldset>`;
  });
  const tags = listOptions('tag');
  return { categories, tags: renderTagList(tags, tagView), hasTags: tags.length > 0 };
}

function renderTagList(tags: FacetOption[], { query, isExpanded }: TagView): Markup {
  const text = query.trim().toLowerCase();
  const matching = tags
    .filter(({ value, isSelected }) => isSelected || value.includes(text))
    .sort((a, b) => Number(b.isSelected) - Number(a.isSelected) || b.count - a.count);
  const buttons = matching.slice(0, isExpanded ? undefined : COLLAPSED_TAG_COUNT).map(renderFacetButton);
  // The toggle has the focus after a click. It precedes the list, so that the page does not scroll to the list's end.
  const toggleButton =
    matching.length > COLLAPSED_TAG_COUNT &&
    html`<button type="button" class="link" id="all-tags" aria-expanded="${String(isExpanded)}">${isExpanded ? 'Fewer tags' : `All ${matching.length} tags`}</button>`;
  return html`${toggleButton}<div class="tag-buttons">${buttons.length > 0 ? buttons : html`<p>No tag matches.</p>`}</div>`;
}

function renderFacetButton({ group, value, count, isSelected }: FacetOption): Markup {
  return html`<button type="button" class="facet" id="facet-${group}-${value}" name="${group}" value="${value}" aria-pressed="${String(isSelected)}"><span>${value}</span> <small>${count}</small></button>`;
}
