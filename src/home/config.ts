import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type JSONVisitor, parse, printParseErrorCode, visit } from 'jsonc-parser';
import { LessonsError } from '../format/errors.ts';
import type { Config, Subscription } from '../format/generated/config.ts';
import validateConfig from '../format/generated/config.validate.cjs';
import { getItemKey, type ItemRef } from '../format/item.ts';
import { foldPath, getPathError } from '../format/safe-path.ts';
import type { Home } from './paths.ts';
import { diagnoseParseFailure, readText } from './read-file.ts';

export type { Config, Subscription };

const MAX_NESTING_DEPTH = 32;
const SKILL_SHORTHAND = /^(?<repository>[a-z0-9][\w-]*\/[^@#]+)@(?<skill>[^/@#]+)(?<ref>#.*)?$/i;

/** Removes credentials from each `source`, so the result is safe to print and to store. */
export function readConfig(home: Home): Config {
  const config = readRawConfig(home);
  for (const subscription of config.registries ?? []) {
    subscription.source = stripCredentials(subscription.source);
    expandSkillShorthand(subscription, home);
  }
  return config;
}

/** Moves the `SKILL` of `OWNER/REPO@SKILL` to `only`, where `sync` stores it. An existing directory is not a shorthand. */
function expandSkillShorthand(subscription: Subscription, { root }: Home): void {
  const { repository, skill, ref = '' } = SKILL_SHORTHAND.exec(subscription.source.trim())?.groups ?? {};
  if (!skill || existsSync(resolve(root, `${repository}@${skill}`))) return;
  subscription.source = repository + ref;
  subscription.only = [...new Set([...(subscription.only ?? []), `skill:${skill}`])];
}

/** Returns the top-level keys that are valid, even if the file as a whole is not. Never throws; never write the result back. */
export function readValidConfig(home: Home): Config {
  try {
    return readConfig(home);
  } catch {
    // Each key is validated separately below.
  }
  try {
    const text = readText(home.config) ?? '';
    const parts = Object.entries(parse(text)).map(([key, value]) => ({ [key]: value }));
    const validParts = parts.filter((part) => !Object.values(part).includes(null) && !getConfigError(part));
    const dirs = listConfiguredDirectories(text);
    return Object.assign({}, ...validParts, dirs.length > 0 && { dirs });
  } catch {
    return {};
  }
}

/** Returns every string under a top-level `dirs` key. An invalid entry or a second key must not hide a directory of guards. */
function listConfiguredDirectories(text: string): string[] {
  const directories: string[] = [];
  visit(text, {
    onLiteralValue: (value, _offset, _length, _line, _column, getPath) => {
      if (typeof value === 'string' && value && getPath()[0] === 'dirs') directories.push(value);
    },
  });
  return directories;
}

/** Returns `source`, from `readConfig`, with the credentials that lessons.json has for it. */
export function getRawSource(home: Home, source: string): string {
  return readRawConfig(home).registries?.find((other) => stripCredentials(other.source) === source)?.source ?? source;
}

export function readRawConfig(home: Home): Config {
  const text = readText(home.config);
  return text === undefined ? {} : parseConfig(text, home.config);
}

// For http the user name can be the token. For ssh it is part of the address.
function stripCredentials(source: string): string {
  return source.replace(/^(\s*[\w+]*https?:\/\/)[^/]*@/i, '$1').replace(/^(\s*[\w+]*ssh:\/\/[^/:]*):[^/]*@/i, '$1@');
}

/** Returns a predicate for the synced items that `user` has archived. */
export function createArchivedPredicate(user: Home): (item: ItemRef, registry: string) => boolean {
  const keys = new Set(readConfig(user).archived?.map((item) => `${item.registry}:${getItemKey(item)}`));
  return (item, registry) => keys.size > 0 && keys.has(`${registry}:${getItemKey(item)}`);
}

export function parseConfig(text: string, file: string): Config {
  const createError = (reason: string): LessonsError =>
    new LessonsError('bad-config', `${file} ${reason}`, { hint: 'Correct the file. Nothing was changed.' });
  const throwSyntaxError = (reason: string, line: number): never => {
    throw createError(diagnoseParseFailure(text)?.reason ?? `${reason} on line ${line + 1}`);
  };
  const keyStack: Set<string>[] = [];
  const pushScope = (_offset: number, _length: number, line: number): void => {
    if (keyStack.push(new Set()) > MAX_NESTING_DEPTH) throwSyntaxError('is nested too deeply', line);
  };
  const visitor: JSONVisitor = {
    onObjectBegin: pushScope,
    onArrayBegin: pushScope,
    onObjectEnd: () => keyStack.pop(),
    onArrayEnd: () => keyStack.pop(),
    // With duplicate keys, `modify` would edit the first and `parse` would return the second.
    onObjectProperty: (key, _offset, _length, line) => {
      if (keyStack.at(-1)?.has(key)) throwSyntaxError(`has a second "${key}"`, line);
      keyStack.at(-1)?.add(key);
    },
    onError: (error, _offset, _length, line) => throwSyntaxError(`is not JSON: ${printParseErrorCode(error)}`, line),
  };
  visit(text, visitor, { allowTrailingComma: true, allowEmptyContent: true });
  const parsed: unknown = parse(text);
  const config = parsed === undefined ? {} : stripNulls(parsed);
  const error = getConfigError(config);
  if (error) throw createError(`is not valid: ${error}`);
  return config as Config;
}

// Null means not set. The validator would turn it into 0, false or an empty string.
function stripNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(stripNulls);
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).filter(([, entry]) => entry !== null);
  return Object.fromEntries(entries.map(([key, entry]) => [key, stripNulls(entry)]));
}

/** Returns the first validation error of `config`, if any. Coerces strings to numbers and booleans in place. */
export function getConfigError(config: unknown): string | undefined {
  if (!validateConfig(config)) {
    const [{ instancePath = '', message = '', params = {} } = {}] = validateConfig.errors ?? [];
    const key = 'additionalProperty' in params ? ` (${params.additionalProperty})` : '';
    return `${instancePath.slice(1) || 'it'} ${message}${key}`;
  }
  const foldedNames = new Set<string>();
  for (const { name } of config.registries ?? []) {
    const error = foldedNames.has(foldPath(name)) ? 'is used twice' : getPathError(name);
    if (error) return `the registry name "${name}" ${error}`;
    foldedNames.add(foldPath(name));
  }
  return undefined;
}
