// Adds an include to a registry's config, or moves its pin.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import registrySchema from '../../schemas/registry.schema.json' with { type: 'json' };
import { createNoItemsError } from '../build/buckets.ts';
import type { Diagnostic } from '../format/diagnostic.ts';
import { discoverItems } from '../format/discovery/discover.ts';
import { LessonsError } from '../format/errors.ts';
import type { Include } from '../format/generated/registry.ts';
import type { ItemRef } from '../format/item.ts';
import { removeJsonValue, setJsonValue } from '../home/edit-json.ts';
import { readText } from '../home/read-file.ts';
import { writeAtomic } from '../home/write-file.ts';
import { fetchInclude, parseIncludeSource } from '../library/includes/include-source.ts';
import { type IncludeContext, loadIncludes } from '../library/includes/load-includes.ts';
import { readIncludes } from '../library/includes/read-includes.ts';
import { STARTER } from '../library/registries/subscription.ts';
import { parseRegistryConfig, REGISTRY_CONFIG } from '../lint/levels.ts';
import { createDirectorySnapshot } from '../sources/directory/directory-snapshot.ts';
import { getRegistryIdentity, isLocalSource } from '../sources/registry-identity.ts';
import { parseSource, type Source } from '../sources/source.ts';

const NAME_PATTERN = new RegExp(registrySchema.properties.includes.items.properties.name.pattern);

export interface IncludeRequest {
  /** Defaults to the existing include's name, or else to the repository's. */
  name?: string;
  /** The subdirectory of the repository that contains the registry. */
  path?: string;
  /** Each replaces the existing list if given. `['']` clears it. */
  only?: string[];
  except?: string[];
}

export interface IncludeResult extends Include {
  outcome: 'added' | 'updated' | 'unchanged';
  /** The config file. */
  file: string;
  previousCommit: string | null;
  /** The items that the registry publishes from this include. */
  items: ItemRef[];
  /** Conflicts between items, patterns that match nothing, and other includes that cannot be read. */
  diagnostics: Diagnostic[];
}

/** `input` is a source, relative to `cwd`, or the name of an include. Writes nothing unless the include loads. */
export async function pinInclude(
  input: string,
  request: IncludeRequest,
  cwd: string,
  context: IncludeContext,
): Promise<IncludeResult> {
  if (request.name !== undefined && !NAME_PATTERN.test(request.name))
    throw new LessonsError(
      'usage',
      `name must be 1 to 64 letters, digits, ".", "_" or "-", received "${request.name}"`,
    );
  const file = join(context.source.address, REGISTRY_CONFIG);
  const before = readText(file) ?? '';
  const { includes = [] } = parseRegistryConfig(before, file, 'includes');
  const { source, existing } = resolveRequest(input, request, includes, cwd, context.source);
  const fetchContext = { ...context, typedSource: source };
  const tip = await discoverItems(await fetchInclude(source, undefined, fetchContext));
  if (tip.found.length + tip.passedOver.length + (await readIncludes(tip.snapshot)).length === 0)
    throw createNoItemsError(source.text);
  const only = source.skill ? [...(request.only ?? existing?.only ?? []), source.skill] : request.only;
  const include: Include = {
    name: request.name ?? existing?.name ?? source.name,
    // A relative path or a shorthand stays as its author wrote it.
    source: existing?.name === input && !source.skill ? existing.source : source.text,
    path: source.path,
    commit: tip.snapshot.commit as string,
    only: normalizePatterns(only ?? existing?.only),
    except: normalizePatterns(request.except ?? existing?.except),
  };
  if (includes.some((other) => other !== existing && other.name === include.name))
    throw new LessonsError('name-taken', `Another source is already included as "${include.name}"`, {
      hint: 'Choose a name with --name.',
    });
  const after = existing
    ? updateEntry(before, includes.indexOf(existing), include)
    : setJsonValue(before, ['includes', -1], include);
  const updated = parseRegistryConfig(after, file, 'includes').includes as Include[];
  const { items, diagnostics } = await checkInclude(include, updated, only ?? [], fetchContext);
  if (isLocalSource(source))
    diagnostics.push(
      createWarning(
        `"${include.name}" is a local path, which a subscriber to this registry's URL cannot sync`,
        'Include the repository by its URL before you push.',
      ),
    );
  if (after !== before) writeAtomic(file, after);
  const outcome = !existing ? 'added' : after === before ? 'unchanged' : 'updated';
  return { outcome, file, ...include, previousCommit: existing?.commit ?? null, items, diagnostics };
}

/** The existing include is the one that `input` or `name` names, or else the one with the same repository. */
function resolveRequest(
  input: string,
  { name, path }: IncludeRequest,
  includes: readonly Include[],
  cwd: string,
  includer: Source,
): { source: Source; existing?: Include } {
  const named = includes.find((include) => include.name === input);
  if (named) return { source: parseIncludeSource({ ...named, path: path ?? named.path }, includer), existing: named };
  if (input === STARTER.name && !existsSync(join(cwd, input)))
    throw new LessonsError('bad-include', 'The starter registry ships with lessons, and has no commit to pin', {
      hint: 'Each teammate installs it with `lessons sync starter`.',
    });
  const source = parseSource(input, { base: cwd, path });
  const isSameRegistry = (include: Include): boolean =>
    getRegistryIdentity(parseIncludeSource(include, includer)) === getRegistryIdentity(source);
  return { source, existing: includes.find((include) => include.name === name) ?? includes.find(isSameRegistry) };
}

function normalizePatterns(patterns: readonly string[] = []): string[] | undefined {
  return patterns.some(Boolean) ? [...new Set(patterns.filter(Boolean))] : undefined;
}

/** Edits key by key, which preserves the comments inside the entry. */
function updateEntry(text: string, index: number, include: Include): string {
  return Object.entries(include).reduce(
    (edited, [key, value]) =>
      value === undefined
        ? removeJsonValue(edited, ['includes', index, key])
        : setJsonValue(edited, ['includes', index, key], value),
    text,
  );
}

/** Throws if `include` cannot be loaded, or has no item for one of `requiredPatterns`. */
async function checkInclude(
  { name }: Include,
  includes: readonly Include[],
  requiredPatterns: readonly string[],
  context: IncludeContext,
): Promise<Pick<IncludeResult, 'items' | 'diagnostics'>> {
  const failures: Diagnostic[] = [];
  const onError: IncludeContext['onError'] = (error, failed) => {
    if (failed.name === name) throw error;
    failures.push(createWarning(error.message, error.hint ?? ''));
  };
  const own = await discoverItems(createDirectorySnapshot(context.source.address));
  const { found, diagnostics } = await loadIncludes(own, includes, { ...context, onError });
  const unmatched = diagnostics.find(
    ({ rule, text, message }) =>
      rule === 'include-pattern' && requiredPatterns.includes(text) && message.includes(`include "${name}"`),
  );
  if (unmatched) throw new LessonsError('no-match', unmatched.message, { hint: 'Check --only.' });
  const items = found.filter(({ includedFrom }) => includedFrom?.name.split('/')[0] === name);
  return {
    items: items.map(({ type, id }) => ({ type, id })),
    diagnostics: [...diagnostics.slice(own.diagnostics.length), ...failures],
  };
}

function createWarning(message: string, remedy: string): Diagnostic {
  return { file: REGISTRY_CONFIG, line: 1, rule: 'include-source', severity: 'warning', message, text: '', remedy };
}
