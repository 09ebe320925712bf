// Stores the search in the URL, so that any view can be shared, and the position in the list in the history entry.
import { PAGE_SIZE } from '../shared/data.ts';
import type { SearchRequest } from './search.ts';

interface EntryState {
  limit: number;
  scrollY: number;
}

export function readHistoryEntry(): { request: SearchRequest; scrollY: number } {
  const parameters = new URLSearchParams(location.search);
  const { limit = PAGE_SIZE, scrollY = 0 }: Partial<EntryState> = history.state ?? {};
  const selected = (['type', 'kind', 'tag'] as const).flatMap((group) =>
    parameters.getAll(group).map((value) => ({ group, value: value.toLowerCase() })),
  );
  return { request: { query: parameters.get('q') ?? '', selected, limit }, scrollY };
}

export function writeHistoryEntry(
  { query, selected, limit }: SearchRequest,
  method: 'pushState' | 'replaceState' = 'replaceState',
): void {
  const url = new URL(location.href);
  url.search = `${new URLSearchParams([...(query ? [['q', query]] : []), ...selected.map(({ group, value }) => [group, value])])}`;
  history[method]({ limit, scrollY } satisfies EntryState, '', url);
}
