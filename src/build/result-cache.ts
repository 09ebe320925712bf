/** The results of the previous run over a registry's items, by a key that identifies each item's version. */
export type ResultCache<Result> = Map<string, Result>;

interface CacheOptions<Input, Result> {
  cache: ResultCache<Result> | undefined;
  getKey(input: Input): string;
  /** Checks what a cached result depends on apart from its key. */
  isFresh?(result: Result): boolean;
}

/** Returns one result per input, and passes to `compute` only the inputs that `cache` lacks. Evicts all other results. */
export async function mapWithCache<Input, Result>(
  inputs: readonly Input[],
  { cache, getKey, isFresh = () => true }: CacheOptions<Input, Result>,
  compute: (inputs: readonly Input[]) => Promise<Result[]>,
): Promise<Result[]> {
  if (!cache) return compute(inputs);
  const keys = inputs.map(getKey);
  const cached = keys.map((key) => cache.get(key)).map((result) => (result && isFresh(result) ? result : undefined));
  const computed = (await compute(inputs.filter((_, index) => !cached[index]))).values();
  const results = cached.map((result) => result ?? (computed.next().value as Result));
  cache.clear();
  for (const [index, key] of keys.entries()) cache.set(key, results[index] as Result);
  return results;
}
