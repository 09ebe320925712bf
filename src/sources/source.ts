import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, resolve } from 'node:path';
import { unescape as decode } from 'node:querystring';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { limits } from '../format/limits.ts';
import type { SegmentLookup, Snapshot } from '../format/snapshot.ts';
import { createSourceError } from './errors.ts';
import { parseHttpLocation } from './forge-url.ts';
import type { Advertisement } from './git/refs.ts';
import { normalizeSubdirectory, type SourceLocation } from './location.ts';

export interface Source extends SourceLocation {
  /** The default name of the registry. */
  name: string;
  /** The user, organization or group that owns a remote repository. */
  owner?: string;
}

export interface FetchOptions {
  /** The cache directory of this registry, locked by the caller. May be missing, corrupt or from another source. */
  store: string;
  /** Fetch exactly this commit. Ignored for a static build, and for a directory whose history lacks it. */
  commit?: string;
  /** The `revision` that the caller already has. */
  known?: string;
  /** Read only the store or a local source; throw `offline` if the content is not there. */
  offline?: boolean;
  /** Never prompt, not even on a terminal or through an askpass program. */
  unattended?: boolean;
  /** The caller will use the published index, so its download may start concurrently. */
  expectsPrebuilt?: boolean;
  /** By address, the ref lists that this command has requested, so that two fetches of one repository share a request. */
  advertisements?: Map<string, Promise<Advertisement>>;
  onProgress?: (receivedBytes: number) => void;
}

export interface FetchedSource {
  /** A commit id or manifest hash; undefined for a working tree. */
  revision: string | undefined;
  /** Rooted at the source's subdirectory. */
  snapshot: Snapshot;
  /** Loads the published index. Never throws: if the index is missing or fails to load, lookups return undefined. */
  prebuilt(): Promise<SegmentLookup>;
  close(): void;
}

export type FetchResult = FetchedSource | 'unchanged';

const SCHEME = /^([a-z][a-z0-9+.-]+):\/\//i;
const SCP_STYLE = /^(?:(?<user>[^@/:]+)@)?(?<host>\[[^\]/]+\]|[^@/\\:]{2,}):(?<path>[^:].*)$/;
const SHORTHAND = /^(?<repository>[a-z0-9][\w-]*\/(?!\.\.?(?:[/@]|$))[\w.-]+)(?<path>\/.*?)?(?:@(?<skill>[^/@]+))?$/i;
const HOST_AND_PATH = /^([a-z0-9-]+\.)+[a-z]{2,}\/[^/]+\/./i;

export function parseSource(input: string, options: { base: string; path?: string }): Source {
  const trimmedInput = input.trim();
  if (trimmedInput.length > limits.sourceLength) throw createSourceError(`over ${limits.sourceLength} characters`);
  if (/\p{Cc}/u.test(trimmedInput)) throw createSourceError('contains a control character');
  const isDirectory = !SCHEME.test(trimmedInput) && existsSync(resolveDirectory(trimmedInput, options.base));
  const hashIndex = isDirectory ? -1 : trimmedInput.indexOf('#');
  const { path: urlPath, ...location } = parseLocation(
    hashIndex < 0 ? trimmedInput : trimmedInput.slice(0, hashIndex),
    options.base,
  );
  const ref = (hashIndex >= 0 && trimmedInput.slice(hashIndex + 1)) || location.ref || '';
  if (/^-|[\s\p{Cc}~^:?*[\\]|\.\.|@\{/u.test(ref)) throw createSourceError('#REF is not a valid branch, tag or commit');
  const path = normalizeSubdirectory(joinPath(urlPath?.replace(/\/SKILL\.md$/, ''), options.path));
  const owner = getOwner(location);
  return {
    ...location,
    text: ref ? `${location.text}#${ref}` : location.text,
    name: getDefaultName(location, path),
    ...(owner && { owner }),
    ...(path && { path }),
    ...(ref && { ref }),
  };
}

export function getLocalDirectory(source: Source): string | undefined {
  return source.kind === 'directory' ? source.address : undefined;
}

/** Returns a key that is equal for sources that differ only in `#REF`, a trailing `.git` or a trailing slash. */
export function getSourceIdentity({ kind, address, tree, path }: Source): string {
  const repository = kind === 'file' ? pathToFileURL(address).href : address;
  return joinPath(stripGitSuffix(repository), tree && `tree/${tree}`, path);
}

export const joinPath = (...segments: (string | undefined)[]): string => segments.filter(Boolean).join('/');

export function stripGitSuffix(address: string): string {
  return address.replace(/[/\\]?\.git$/, '');
}

/** Splits an ssh address. No part can be parsed as an ssh option, and only `path` may contain shell metacharacters. */
export function parseSshAddress(address: string): { destination: string; port: string; path: string } {
  const url = SCHEME.test(address) ? parseUrl(address) : undefined;
  const parts = url
    ? { user: decode(url.username), host: url.hostname, path: decode(url.pathname).replace(/^\/~/, '~') }
    : SCP_STYLE.exec(address)?.groups;
  const { user = '', host = '', path = '' } = parts ?? {};
  const destination = `${user && `${user}@`}${host.replace(/^\[(.*)\]$/, '$1')}`;
  if (!/^(\w[\w.+@-]*@)?[\w:][\w.:-]*$/.test(destination) || /^-|^$|\p{Cc}/u.test(path))
    throw createSourceError('the user, host or path is not a valid ssh argument');
  return { destination, port: url?.port ?? '', path };
}

function parseLocation(input: string, base: string): SourceLocation {
  if (!input) throw createSourceError('empty string');
  const scheme = (SCHEME.exec(input)?.[1] ?? '').toLowerCase().replace(/^git\+/, '');
  if (scheme) return parseUrlLocation(scheme, parseUrl(input.replace(SCHEME, `${scheme}://`)));
  const directory = resolveDirectory(input, base);
  if (!isAbsolute(input) && !existsSync(directory)) {
    const { repository, path, skill } = SHORTHAND.exec(input)?.groups ?? {};
    if (repository)
      return { ...parseHttpLocation(new URL(`https://github.com/${repository}`)), path, ...(skill && { skill }) };
    if (HOST_AND_PATH.test(input)) return parseHttpLocation(parseUrl(`https://${input}`));
    if (/^[^/:]*:[^/]*@/.test(input)) throw createSourceError('a URL with a password must start with https://');
    if (SCP_STYLE.test(input)) return parseSshLocation(input);
  }
  return { kind: 'directory', address: directory, text: directory };
}

function parseUrlLocation(scheme: string, url: URL): SourceLocation {
  if (scheme === 'https' || scheme === 'http') return parseHttpLocation(url);
  if (scheme === 'ssh') return parseSshLocation(Object.assign(url, { password: '' }).href);
  if (scheme === 'git') return parseGitLocation(url);
  if (scheme !== 'file') throw createSourceError(`${scheme}:// is not supported`);
  try {
    const address = resolve(fileURLToPath(url));
    return { kind: 'file', address, text: pathToFileURL(address).href };
  } catch {
    throw createSourceError('a file:// URL needs an absolute path, as in file:///srv/registry.git');
  }
}

function parseGitLocation(url: URL): SourceLocation {
  if (url.username || url.password || url.search || !url.hostname)
    throw createSourceError('a git:// URL needs a host, and takes no credentials or query string');
  const address = url.href.replace(/\/+$/, '');
  return { kind: 'git', address, text: address };
}

function getOwner({ kind, address }: SourceLocation): string | undefined {
  if (kind === 'directory') return undefined;
  if (kind === 'file') return sanitizeName(address.split(/[\\/]/).at(-2) ?? '') || undefined;
  const path = kind === 'ssh' ? parseSshAddress(address).path : decode(new URL(address).pathname);
  return sanitizeName(path.replace('/_git/', '/').split('/').at(-2) ?? '') || undefined;
}

function parseSshLocation(input: string): SourceLocation {
  const address = input.replace(/\/+$/, '');
  parseSshAddress(address);
  return { kind: 'ssh', address, text: address };
}

function resolveDirectory(input: string, base: string): string {
  return resolve(base, input.replace(/^~(?=$|[/\\])/, homedir));
}

function getDefaultName({ address, tree }: SourceLocation, path: string): string {
  const directory = path || tree?.split('/').slice(1).join('/');
  const fullName = directory || stripGitSuffix(address).replace(/^(https?:\/\/[^/]+):\d+$/, '$1');
  return sanitizeName(fullName.split(/[/\\:]/).at(-1) ?? '') || 'registry';
}

/** Returns `text` reduced to the characters and length of a registry name. The result may be empty. */
function sanitizeName(text: string): string {
  const unaccented = text.normalize('NFKD').replace(/\p{M}/gu, '');
  const trimmed = unaccented.replace(/[^\w.-]+/g, '-').replace(/^[._-]+/, '');
  return trimmed.slice(0, 64).replace(/[.-]+$/, '');
}

function parseUrl(text: string): URL {
  if (!URL.canParse(text)) throw createSourceError('malformed URL (in a password, encode # / ? as %23 %2F %3F)');
  return new URL(text);
}
