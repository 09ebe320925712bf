// The front page script.
import { findHighlights } from '../../search/snippet.ts';
import { renderCard } from '../shared/card.ts';
import { type Facet, PAGE_SIZE } from '../shared/data.ts';
import { areMutuallyExclusive, isSameFacet, renderFilters } from '../shared/filters.ts';
import { type Content, formatCount, html } from '../shared/html.ts';
import { getElement, setContent } from './dom.ts';
import { LOAD_FAILURE, LOAD_PENDING, PENDING_DELAY_MS } from './fetch-data.ts';
import { readHistoryEntry, writeHistoryEntry } from './history.ts';
import { prefetchSearchData, type SearchRequest, type SearchResults, searchCatalogue } from './search.ts';

const HISTORY_DEBOUNCE_MS = 400;
const PREFETCH_DELAY_MS = 20;

const input = getElement<HTMLInputElement>('q');
const resultList = getElement('results');
const filters = getElement('filters');
const tagInput = getElement<HTMLInputElement>('tag-query');

let currentRequest = readHistoryEntry().request;
let currentResults: SearchResults | undefined;
let showAllTags = false;
let isRestoring = false;
let historyTimer: number | undefined;
let pendingTimer: number | undefined;
let pendingRender = Promise.resolve();

function updateSearch(change: Partial<SearchRequest>): Promise<void> {
  const request = { ...currentRequest, limit: PAGE_SIZE, ...change };
  currentRequest = request;
  resultList.ariaBusy = 'true';
  pendingTimer ??= window.setTimeout(() => {
    pendingTimer = undefined;
    showMessage(LOAD_PENDING);
  }, PENDING_DELAY_MS);
  pendingRender = searchCatalogue(request)
    .catch(() => undefined)
    .then((results) => {
      if (request !== currentRequest) return;
      clearTimeout(pendingTimer);
      pendingTimer = undefined;
      resultList.ariaBusy = 'false';
      currentResults = results;
      if (results) showResults(request, results);
      else showMessage(LOAD_FAILURE);
    });
  return pendingRender;
}

function saveHistoryEntry(): void {
  clearTimeout(historyTimer);
  // Until the results are rendered, the scroll position is not that of the entry.
  if (!isRestoring) writeHistoryEntry(currentRequest);
}

// `history.replaceState` is slower than a search, and browsers limit its rate.
function scheduleHistorySave(): void {
  clearTimeout(historyTimer);
  historyTimer = window.setTimeout(saveHistoryEntry, HISTORY_DEBOUNCE_MS);
}

async function restoreHistoryEntry(): Promise<void> {
  const { request, scrollY } = readHistoryEntry();
  isRestoring = true;
  input.value = request.query;
  await updateSearch(request);
  if (history.state) scrollTo(0, scrollY);
  isRestoring = false;
  saveHistoryEntry();
}

function selectFacets(selected: Facet[]): void {
  saveHistoryEntry();
  updateSearch({ selected });
  writeHistoryEntry(currentRequest, 'pushState');
}

const getResultLinks = (): HTMLAnchorElement[] => [...resultList.querySelectorAll('a')];

// Prefetch errors are ignored: a search that needs the file fetches it again and reports the failure.
const prefetchForInput = (): Promise<void> =>
  prefetchSearchData(input.value.slice(0, input.selectionStart ?? undefined)).catch(() => undefined);

input.addEventListener('focus', prefetchForInput);

input.addEventListener('input', () => {
  updateSearch({ query: input.value });
  scheduleHistorySave();
  // Delayed so that requests do not compete with rendering the results.
  setTimeout(prefetchForInput, PREFETCH_DELAY_MS);
});

input.addEventListener('blur', saveHistoryEntry);
resultList.addEventListener('click', saveHistoryEntry);
addEventListener('beforeunload', saveHistoryEntry);
addEventListener('scroll', scheduleHistorySave);
// The skip link also causes `popstate`, for a new entry that has no state.
addEventListener('popstate', ({ state }) => state && restoreHistoryEntry());
tagInput.addEventListener('input', showFilters);

input.form?.addEventListener('submit', async (event) => {
  event.preventDefault();
  await pendingRender;
  getResultLinks()[0]?.focus();
});

filters.addEventListener('click', ({ target }) => {
  const button = (target as Element).closest('button');
  if (!button) return;
  if (button.id === 'all-tags') {
    showAllTags = !showAllTags;
    showFilters();
    return;
  }
  const facet = { group: button.name, value: button.value } as Facet;
  const others = currentRequest.selected.filter(
    (other) => !isSameFacet(other, facet) && !areMutuallyExclusive(other, facet),
  );
  tagInput.value = '';
  selectFacets(button.ariaPressed === 'true' ? others : [...others, facet]);
});

getElement('clear').addEventListener('click', () => {
  selectFacets([]);
  getElement('count').focus();
});

getElement('more').addEventListener('click', async () => {
  const { limit } = currentRequest;
  await updateSearch({ limit: limit + 2 * PAGE_SIZE });
  saveHistoryEntry();
  getResultLinks()[limit]?.focus();
});

addEventListener('keydown', (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const focusTargets = [input, ...getResultLinks()];
  const index = focusTargets.indexOf(event.target as HTMLAnchorElement);
  if (!step || index < 0 || event.isComposing) return;
  event.preventDefault();
  focusTargets[index + step]?.focus();
});

getElement('script-failure').remove();
// The browser would restore the position before the results are rendered, when the list is too short.
history.scrollRestoration = 'manual';
// The visitor may have typed before this script loaded.
if (input.value && !history.state) writeHistoryEntry({ ...currentRequest, query: currentRequest.query || input.value });
restoreHistoryEntry();

function showResults({ query, selected }: SearchRequest, results: SearchResults): void {
  const { total, cards, terms } = results;
  const matchedTerms = new Set(terms);
  const hint = selected.length > 0 ? 'Try other words, or clear the filters.' : 'Try other words.';
  const rows = cards.map((card) => renderCard(card, (text) => highlightTerms(text, matchedTerms)));
  setContent(resultList, total > 0 ? rows : html`<li class="empty">Nothing matches. ${hint}</li>`);
  showFilters();
  setContent(getElement('count'), formatCount(total, query.trim() || selected.length > 0 ? 'result' : 'item'));
  getElement('more').hidden = cards.length === total;
  getElement('clear').hidden = selected.length === 0;
}

function showFilters(): void {
  if (!currentResults) return;
  const { facets, counts } = currentResults;
  const tagView = { query: tagInput.value, isExpanded: showAllTags };
  const { categories, tags, hasTags } = renderFilters(facets, counts, currentRequest.selected, tagView);
  setContent(getElement('categories'), categories);
  setContent(getElement('tag-list'), tags);
  getElement('tags').hidden = !hasTags;
}

function showMessage(message: string): void {
  // The page is served with the start of the unfiltered list, which stays correct until the visitor searches.
  if (currentRequest.query.trim() || currentRequest.selected.length > 0) setContent(resultList, false);
  setContent(getElement('count'), message);
  getElement('more').hidden = true;
}

function highlightTerms(text: string, terms: ReadonlySet<string>): Content {
  const ranges = findHighlights(text, terms);
  const parts = ranges.map(([start, end], index) => [
    text.slice(ranges[index - 1]?.[1], start),
    html`<mark>${text.slice(start, end)}</mark>`,
  ]);
  return [parts, text.slice(ranges.at(-1)?.[1])];
}
