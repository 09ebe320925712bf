import type { LessonsError } from '../../format/errors.ts';
import { createRefusalError } from '../errors.ts';

interface Ref {
  /** The object id to request: the commit, or its annotated tag. */
  oid: string;
  commit: string;
}

/** The first response of `git-upload-pack`. */
export interface Advertisement {
  refs: Map<string, Ref>;
  capabilities: string[];
}

/** A git server that speaks the smart HTTP protocol. */
export interface GitRemote {
  fetchAdvertisement(): Promise<Advertisement>;
  /** Sends one upload-pack request and returns the complete response. */
  uploadPack(request: Buffer): Promise<Buffer>;
}

/** A remote whose advertisement is requested at most once. */
export interface GitServer extends Pick<GitRemote, 'uploadPack'> {
  address: string;
  getAdvertisement(): Promise<Advertisement>;
}

// A SHA-1 id after a packet length or at the start of a line, or a SHA-256 id at the start of a line.
const REF_LINE = /(^[0-9a-f]{64}|[0-9a-f]{40})[ \t](HEAD|refs\/[^\0\n^]+)(\^\{\})?/gm;

export const isCommitId = (text: string): boolean => /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(text);
export const isAbbreviatedId = (text: string): boolean => /^[0-9a-f]{4,64}$/i.test(text);

/** Returns the error for an `ERR` packet, which a server may send in response to any request. */
export function parseErrorPacket(response: Buffer, address: string): LessonsError | undefined {
  const reason = /[0-9a-f]{4}ERR (.*)/.exec(response.toString('utf8', 0, 500))?.[1];
  return reason === undefined ? undefined : createRefusalError(address, reason);
}

/** Also parses the output of `git ls-remote`. Does not use isomorphic-git, so that a sync without changes does not load it. */
export function parseAdvertisement(bytes: Buffer): Advertisement {
  const text = bytes.toString();
  const capabilities = /\0(.*)/.exec(text)?.[1]?.split(' ') ?? [];
  const refs = new Map<string, Ref>();
  for (const [, oid = '', name = '', peeled] of text.matchAll(REF_LINE))
    refs.set(name, { oid: peeled ? (refs.get(name)?.oid ?? oid) : oid, commit: oid });
  return { refs, capabilities };
}

/** Resolves `name` with git's precedence rules. Without `name`, returns the default branch. */
export function findRef({ refs }: Advertisement, name?: string): Ref | undefined {
  // HEAD of a new bare repository often points to a branch that was never pushed.
  if (!name) return refs.get('HEAD') ?? refs.get('refs/heads/main') ?? refs.get('refs/heads/master');
  return ['', 'refs/', 'refs/tags/', 'refs/heads/'].map((prefix) => refs.get(prefix + name)).find(Boolean);
}

/** Splits what follows `/tree/` in a URL into the longest existing ref and a directory path. */
export function splitTreePath(advertisement: Advertisement, tree: string): { ref: string; folder: string } {
  const names = tree.split('/');
  let length = names.length;
  while (length > 1 && !findRef(advertisement, names.slice(0, length).join('/'))) length--;
  return { ref: names.slice(0, length).join('/'), folder: names.slice(length).join('/') };
}
