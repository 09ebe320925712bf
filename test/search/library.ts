import { rankDocuments } from '../../src/search/rank.ts';
import { indexInBuckets } from '../bench/quality-index.ts';

export const createDocument = (id, body, fields = {}) => ({
  item: { id, type: 'lesson', title: id, description: '', tags: [], status: 'active', match: {}, ...fields },
  body,
});

export function createLibrary(documents, buckets = 3) {
  const { segments, idOf } = indexInBuckets(documents, buckets);
  const search = (query, options = {}) => {
    const { hits, terms } = rankDocuments(segments, query, { limit: 100, ...options });
    return { hits: hits.map((hit) => ({ ...hit, id: idOf(hit) })), terms };
  };
  return {
    search,
    ids: (query, options) => search(query, options).hits.map(({ id }) => id),
    scores: (query, options) => Object.fromEntries(search(query, options).hits.map(({ id, score }) => [id, score])),
    recalled: (query) => search(query).hits.flatMap(({ id, relevant }) => (relevant ? id : [])),
  };
}
