// Fetches a registry's includes recursively. docs/includes.md states the rules.

import pLimit from 'p-limit';
import { type Discovery, discoverItems } from '../../format/discovery/discover.ts';
import { LessonsError, toFailure } from '../../format/errors.ts';
import type { Include } from '../../format/generated/registry.ts';
import { limits } from '../../format/limits.ts';
import { sanitizeErrorText } from '../../sources/errors.ts';
import { getRegistryIdentity } from '../../sources/registry-identity.ts';
import type { Source } from '../../sources/source.ts';
import { fetchInclude, type IncludeFetchOptions, parseIncludeSource, removeUnusedStores } from './include-source.ts';
import { type LoadedInclude, mergeIncludedItems } from './merge-included.ts';
import { readIncludes } from './read-includes.ts';
import { selectIncludedItems } from './select-included.ts';

export interface IncludeContext extends IncludeFetchOptions {
  /** The including registry. */
  source: Source;
  /** Another address of that registry, such as a checkout's remote. */
  alias?: Source;
  /** If it returns, the include that failed is omitted. */
  onError?: (error: LessonsError, include: Include) => void;
}

const FETCH_CONCURRENCY = 4;

/** Returns `discovery` with the items of `includes`. */
export async function loadIncludes(
  discovery: Discovery,
  includes: readonly Include[],
  context: IncludeContext,
): Promise<Discovery> {
  const { source, alias, onError } = context;
  const ancestors = (alias ? [source, alias] : [source]).map(getRegistryIdentity);
  const result = await new IncludeLoader(context).addAll(discovery, includes, { source, ancestors, depth: 0 }, onError);
  removeUnusedStores(context.storesDirectory);
  return result;
}

interface Includer {
  source: Source;
  /** The identities of this registry and of those that lead to it. */
  ancestors: string[];
  depth: number;
}

class IncludeLoader {
  readonly #options: IncludeFetchOptions;
  readonly #limit = pLimit(FETCH_CONCURRENCY);
  readonly #discoveries = new Map<string, Promise<Discovery>>();
  readonly #fetches = new Map<string, Promise<unknown>>();
  #includeCount = 0;

  constructor(options: IncludeFetchOptions) {
    this.#options = options;
  }

  async addAll(
    discovery: Discovery,
    includes: readonly Include[],
    includer: Includer,
    onError?: IncludeContext['onError'],
  ): Promise<Discovery> {
    if (includes.length === 0) return discovery;
    // Every fetch must end before the caller releases its mutex.
    const results = await Promise.allSettled(includes.map((include) => this.#load(include, includer)));
    const loaded = results.flatMap((result, index) => {
      if (result.status === 'fulfilled') return [result.value];
      const include = includes[index] as Include;
      const error = createIncludeError(include, result.reason);
      if (!onError) throw error;
      onError(error, include);
      return [];
    });
    return mergeIncludedItems(discovery, loaded);
  }

  async #load(include: Include, includer: Includer): Promise<LoadedInclude> {
    const { name, commit, only = [], except = [] } = include;
    const source = parseIncludeSource(include, includer.source);
    const identity = getRegistryIdentity(source);
    const depth = includer.depth + 1;
    const hint = 'The maintainer of one of these registries must remove an include.';
    if (includer.ancestors.includes(identity))
      throw new LessonsError('include-cycle', `The includes form a cycle: ${source.text} includes itself`, { hint });
    if (depth > limits.includeDepth)
      throw new LessonsError('include-too-deep', `The include depth is over ${limits.includeDepth}`, { hint });
    if (++this.#includeCount > limits.includes)
      throw new LessonsError('registry-too-large', `There are over ${limits.includes} includes`, { hint });

    const own = await this.#discover(source, commit);
    const ancestors = [...includer.ancestors, identity];
    const discovery = await this.addAll(own, await readIncludes(own.snapshot), { source, ancestors, depth });
    const selection = await selectIncludedItems(discovery, source.skill ? [...only, source.skill] : only, except);
    const origin = { name, source: source.text, ...(source.path && { path: source.path }), commit };
    return { ...selection, origin, discovery };
  }

  #discover(source: Source, commit: string): Promise<Discovery> {
    const [key, storeKey] = [`${source.text} ${source.path} ${commit}`, `${source.address} ${commit}`];
    const cached = this.#discoveries.get(key);
    if (cached) return cached;
    // Two directories of one commit share a store, which allows one writer.
    const discovery = Promise.allSettled([this.#fetches.get(storeKey)]).then(() =>
      this.#limit(async () => discoverItems(await fetchInclude(source, commit, this.#options))),
    );
    this.#discoveries.set(key, discovery);
    this.#fetches.set(storeKey, discovery);
    return discovery;
  }
}

/** Keeps the code of `cause`, so that a caller can tell a network failure from a wrong config. */
function createIncludeError({ name, source }: Include, cause: unknown): LessonsError {
  const { code, message, hint } = toFailure(cause);
  const pinHint = `The commit may have been force-pushed away. The maintainer moves the pin with \`lessons include ${name}\`.`;
  const isMissingCommit = code === 'unknown-ref' && !(cause instanceof LessonsError && cause.cause);
  return new LessonsError(code, `Include "${name}" (${sanitizeErrorText(source)}): ${message}`, {
    hint: isMissingCommit ? pinHint : hint,
    cause,
  });
}
