import type { Problem } from '../format/diagnostic.ts';
import type { Frontmatter } from '../format/frontmatter.ts';
import type { Item } from '../format/item.ts';
import type { FoundItem } from '../format/layout.ts';

/** An item whose frontmatter could be read. */
export interface Subject {
  found: FoundItem;
  item: Item;
  frontmatter: Frontmatter;
  body: string;
}

export type Rule = (subject: Subject) => Iterable<Problem>;
