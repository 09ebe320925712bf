import { getWordPage } from '../layout.ts';
import { COMMON_SHARD, getShardName, isCommonTerm, type ShardIndexHeader } from './layout.ts';

/** Maps terms and words to shard names, and caches the fetched shards. */
export class ShardStore {
  readonly head: ShardIndexHeader;
  readonly #fetch: (name: string) => Promise<Uint8Array>;
  readonly #shards = new Map<string, Uint8Array>();
  readonly #pendingBundles = new Map<number, Promise<void>>();

  /** `fetch` must deduplicate concurrent requests for the same name. */
  constructor(head: ShardIndexHeader, fetch: (name: string) => Promise<Uint8Array>) {
    this.head = head;
    this.#fetch = fetch;
  }

  get(name: string): Uint8Array | undefined {
    return this.#shards.get(name);
  }

  readText(names: readonly string[]): string {
    return names.map((name) => new TextDecoder().decode(this.get(name))).join('');
  }

  listTermShards(term: string): string[] {
    if (isCommonTerm(term)) return [COMMON_SHARD];
    const runIndex = this.#findRunIndex(term);
    return runIndex < 0 ? [] : [getShardName('terms', runIndex)];
  }

  listWordShards(page: number): string[] {
    return this.head.wordPages.includes(page) ? [getShardName('words', page)] : [];
  }

  /** After one edit at index 0 of `word`, the second letter is one of the first three letters of `word`. */
  listTailShards(word: string): string[] {
    const pages = [...word.slice(0, 3)].map(getWordPage);
    return this.head.tailPages.filter((page) => pages.includes(page)).map((page) => getShardName('tails', page));
  }

  async load(names: readonly string[]): Promise<void> {
    const missingNames = names.filter((name) => !this.#shards.has(name));
    await Promise.all(missingNames.map(async (name) => this.#shards.set(name, await this.#fetch(name))));
  }

  /** Resolves early when a pending bundle arrives, because the bundle may contain `names`. */
  async loadUnlessBundled(names: readonly string[]): Promise<void> {
    await Promise.race([this.load(names), ...this.#pendingBundles.values()]);
  }

  /** Loads the terms with `prefix`, if one bundle has them all. On failure, their shards are fetched on demand. */
  async loadBundle(prefix: string): Promise<void> {
    const { runs } = this.head;
    const bundle = runs[this.#findRunIndex(prefix)]?.bundle;
    const spansBundles = runs.some((run) => run.bundle !== bundle && run.lastTerm.startsWith(prefix));
    if (bundle === undefined || spansBundles) return;
    if (this.#pendingBundles.has(bundle) || this.get(getShardName('bundle', bundle))) return;
    const pending = this.#unpackBundle(bundle)
      .catch(() => undefined)
      .finally(() => this.#pendingBundles.delete(bundle));
    this.#pendingBundles.set(bundle, pending);
    await pending;
  }

  async #unpackBundle(bundle: number): Promise<void> {
    await this.load([getShardName('bundle', bundle)]);
    const bytes = this.get(getShardName('bundle', bundle)) as Uint8Array;
    let start = 0;
    for (const [runIndex, run] of this.head.runs.entries()) {
      if (run.bundle !== bundle) continue;
      this.#shards.set(getShardName('terms', runIndex), bytes.subarray(start, start + run.size));
      start += run.size;
    }
  }

  #findRunIndex(term: string): number {
    return this.head.runs.findIndex(({ lastTerm }) => term <= lastTerm);
  }
}
