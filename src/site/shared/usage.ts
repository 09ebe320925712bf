// The input of the usage page.
import type { Item } from '../../format/item.ts';

export const USAGE_PAGE = 'usage.html';

export interface UsageRow {
  item: Item;
  /** One count for each week from `firstWeek` on. */
  weeklyFirings: number[];
  outcomes?: Record<'followed' | 'overridden' | 'resolved' | 'recurred', number>;
  bytes: number;
  lastWeek?: string;
}

export type UsageReader = (items: Item[]) => Promise<SiteUsage>;

export interface SiteUsage {
  machines: number;
  conversations: number;
  firstWeek: string;
  recommendations: { item: Item; message: string; command: string }[];
  rows: UsageRow[];
}
