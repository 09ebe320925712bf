import { existsSync, readdirSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { hasCode, ignoreMissingFile, LessonsError } from '../format/errors.ts';
import { QUALIFIERS } from '../format/ids.ts';
import { foldPath } from '../format/safe-path.ts';
import { findClosestMatch } from '../format/suggest.ts';
import { getConfigError, type Subscription } from '../home/config.ts';
import { type Home, isInside, resolveRealPath } from '../home/paths.ts';
import { createUnknownRegistryError, parseSubscriptionSource, STARTER } from '../library/registries/subscription.ts';
import { getLocalDirectory, getSourceIdentity, parseSource, type Source } from '../sources/source.ts';

export interface SubscriptionRequest {
  source?: string;
  name?: string;
  path?: string;
  only?: string[];
  except?: string[];
  include?: string[];
  /** Skills to add to the selection. A new subscription selects only these. */
  skill?: string[];
  /** What an unattended sync installs from this registry. */
  updates?: Subscription['updates'];
}

export interface ResolvedRequest {
  subscription: Subscription;
  /** Parsed from the request, so it includes any credentials, which `subscription` never does. */
  source?: Source;
  /** The home has no subscription to this source under this name yet. */
  isNew: boolean;
  /** The patterns for the skills that the request names, in `skill` or in the source. */
  skills: string[];
}

/** Returns the subscription that `request` describes: a new one, or a modified copy of one in `saved`. */
export function resolveSubscriptionRequest(
  request: SubscriptionRequest,
  saved: readonly Subscription[],
  home: Home,
  cwd: string,
): ResolvedRequest {
  const { source: rawSource } = request;
  const isRegistryName = (name: string): boolean => rawSource === name && !existsSync(join(cwd, name));
  // A registry's checkout usually has the subscription's name. Only `name` or `path` makes it a new source.
  const isSavedName = (name: string): boolean =>
    request.name || request.path ? isRegistryName(name) : rawSource === name;
  if (rawSource === undefined || saved.some(({ name }) => isSavedName(name))) {
    const skills = toSkillPatterns(request.skill);
    const subscription = applySelection(findSubscription(saved, rawSource ?? request.name), request);
    return { subscription: addSkills(subscription, skills, false), isNew: false, skills };
  }

  const isStarter = rawSource === STARTER.source || isRegistryName(STARTER.name);
  if (!isStarter) assertNotMisspelledName(rawSource, saved, cwd);
  const source = isStarter ? undefined : parseSource(rawSource, { base: cwd, path: request.path });
  const identity = getIdentity(source);
  const sameSource = saved.find(
    (other) => tryGetIdentity(other, home) === identity && other.name === (request.name ?? other.name),
  );
  const name = request.name ?? sameSource?.name ?? (source ? chooseName(source, saved) : STARTER.name);
  const sameName = saved.find((other) => foldPath(other.name) === foldPath(name));
  if (sameName && sameName !== sameSource && sameName.name !== request.name)
    throw createNameTakenError(name, `is used by the registry at ${sameName.source}`);
  if (!sameName && QUALIFIERS.includes(name)) throw createNameTakenError(name, `is reserved for \`${name}:ID\``);
  const base = { name, source: source ? formatStoredSource(source, home) : STARTER.source };
  const hint = 'Use letters, digits, ".", "_" and "-".';
  if (getConfigError({ registries: [base] }))
    throw new LessonsError('usage', `"${name}" is not a valid registry name`, { hint });
  if (!sameName) assertNoLocalDirectory(name, home);
  const subscription = applySelection({ ...sameSource, ...base, path: source?.path }, request);
  const skills = toSkillPatterns([...(request.skill ?? []), source?.skill ?? '']);
  return { subscription: addSkills(subscription, skills, !sameSource), source, isNew: !sameSource, skills };
}

/** Without this check, a misspelled subscription name is reported as a missing directory. */
function assertNotMisspelledName(rawSource: string, saved: readonly Subscription[], cwd: string): void {
  if (!/^[\w-]+$/.test(rawSource) || existsSync(join(cwd, rawSource))) return;
  const suggestion = findClosestMatch(
    rawSource,
    [...saved, STARTER].map(({ name }) => name),
  );
  if (suggestion)
    throw new LessonsError('unknown-registry', `No registry or directory is named "${rawSource}"`, {
      hint: `Did you mean \`lessons sync ${suggestion}\`?`,
    });
}

/** Qualifies the source's name with its owner if that name is in use or reserved. */
function chooseName({ name, owner }: Source, saved: readonly Subscription[]): string {
  const isUsed = (candidate: string): boolean =>
    QUALIFIERS.includes(candidate) || saved.some((other) => foldPath(other.name) === foldPath(candidate));
  return owner && isUsed(name) && !isUsed(`${owner}-${name}`) ? `${owner}-${name}` : name;
}

function toSkillPatterns(names: readonly string[] = []): string[] {
  return names.filter(Boolean).map((name) => `skill:${name}`);
}

// `only` would narrow an existing subscription to everything, and does not override `except`.
function addSkills(subscription: Subscription, patterns: string[], isNew: boolean): Subscription {
  if (patterns.length === 0) return subscription;
  const key = (isNew || subscription.only) && !subscription.except ? 'only' : 'include';
  const only = isNew && key === 'include' ? (subscription.only ?? patterns) : subscription.only;
  const retained = subscription[key]?.filter((pattern) => !patterns.includes(pattern)) ?? [];
  return { ...subscription, only, [key]: [...retained, ...new Set(patterns)] };
}

function getIdentity(source: Source | undefined): string {
  return source ? `${getSourceIdentity(source)}\n${source.path ?? ''}` : STARTER.source;
}

// An invalid saved source is reported when it is fetched, and must not look like an error in the requested source.
function tryGetIdentity(subscription: Subscription, home: Home): string | undefined {
  try {
    return getIdentity(parseSubscriptionSource(subscription, home));
  } catch (error) {
    if (hasCode(error, 'bad-source')) return undefined;
    throw error;
  }
}

function findSubscription(saved: readonly Subscription[], name: string | undefined): Subscription {
  const subscription = name === undefined && saved.length === 1 ? saved[0] : saved.find((other) => other.name === name);
  if (subscription) return subscription;
  if (name !== undefined) throw createUnknownRegistryError(name);
  const hint = 'Give its source, or its name with --name.';
  throw new LessonsError('usage', 'Which registry is this selection for?', { hint });
}

// `only` and `except` replace the saved list and reset `include`, which otherwise accumulates. '' clears a list.
function applySelection(saved: Subscription, { only, except, include = [] }: SubscriptionRequest): Subscription {
  const { name, source, path } = saved;
  const savedIncludes = only || except || include.includes('') ? [] : (saved.include ?? []);
  const normalize = (patterns: string[] = []): string[] | undefined =>
    patterns.some(Boolean) ? [...new Set(patterns.filter(Boolean))] : undefined;
  return {
    name,
    source,
    path,
    only: normalize(only ?? saved.only),
    except: normalize(except ?? saved.except),
    // A later pattern takes precedence among items with one name.
    include: normalize([...savedIncludes.filter((pattern) => !include.includes(pattern)), ...include]),
  };
}

// A directory inside a project is stored as a relative path, because each clone has a different root.
function formatStoredSource(source: Source, home: Home): string {
  const directory = getLocalDirectory(source);
  if (!directory || home.scope === 'user' || !source.text.startsWith(directory)) return source.text;
  const realPath = resolveRealPath(directory);
  if (!isInside(realPath, home.root)) return source.text;
  return `./${relative(home.root, realPath).replaceAll(sep, '/')}${source.text.slice(directory.length)}`;
}

function assertNoLocalDirectory(name: string, home: Home): void {
  const lessons = join(home.dir, 'lessons');
  const entry = ignoreMissingFile(() => readdirSync(lessons))?.find((other) => foldPath(other) === foldPath(name));
  if (entry && ignoreMissingFile(() => readdirSync(join(lessons, entry)))?.length !== 0)
    throw createNameTakenError(name, `is used by your local lessons in ${join(lessons, entry)}`);
}

function createNameTakenError(name: string, reason: string): LessonsError {
  return new LessonsError('name-taken', `The name "${name}" ${reason}`, { hint: 'Choose another with --name.' });
}
