import type { IncludeOrigin } from './item.ts';
import type { Revocation } from './revocation.ts';

export interface SnapshotFile {
  /** Reading a `symlink` returns its target text and never follows it. A `submodule` cannot be read. */
  kind: 'file' | 'symlink' | 'submodule';
  executable: boolean;
  /** Changes whenever the bytes do: a git object id, a SHA-256, or a file's size and times. */
  version: string;
}

/** The files of a registry at one revision, from git, a web server or a directory. */
export interface Snapshot {
  /** The source commit, or null for content that is not exactly a commit. */
  commit: string | null;
  /** The `/`-separated path of the root. It names a root skill, and identifies a root inside `lessons/`. */
  location: string;
  /** By `/`-separated path relative to the root. Paths are not validated, so they may be unsafe. */
  files: ReadonlyMap<string, SnapshotFile>;
  /** Returns exactly the bytes that `version` identifies, or throws. A file over the size limit throws `too-large`. */
  read(path: string): Promise<Uint8Array>;
  /** Set if the root is a subdirectory of a commit. Loads the whole commit, for symlinks that leave the subdirectory. */
  enclosing?: { subdirectory: string; load(): Promise<Snapshot> };
  /** Set for a build, whose files already contain the included items: the origin of each, by `getItemKey`. */
  includeOrigins?: ReadonlyMap<string, IncludeOrigin>;
  /** Set for a build, which has no config file. */
  revoked?: Revocation[];
}

/** Gives the bytes of an index segment that was built before, or undefined if there is none for that key. */
export type SegmentLookup = (key: string) => Promise<Uint8Array | undefined>;
