import lunr from 'lunr';
import type { SearchDocument } from '../../src/search/segment-writer.ts';

export const PEER_FIELDS = ['title', 'tags', 'description', 'body'];

/** A document as the peers index it. Its id is its position. */
export function toPeerDocument({ item, body }: SearchDocument, id: number) {
  return { id, title: item.name ?? item.title, tags: item.tags.join(' '), description: item.description, body };
}

/** lunr with its default pipeline and no boosts. */
export function indexWithStockLunr(documents: readonly SearchDocument[]): lunr.Index {
  return lunr((builder) => {
    for (const field of PEER_FIELDS) builder.field(field);
    for (const document of documents.map(toPeerDocument)) builder.add(document);
  });
}
