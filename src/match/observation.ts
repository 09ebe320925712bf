// Host-independent input to triggers. One event may yield several, such as a tool call and the message before it.
import { toNfc } from '../format/typography.ts';
import { stripFrames } from './frame.ts';

export interface TouchedFile {
  /** Absolute, or relative to `cwd`. */
  path: string;
  /** The text being written. */
  content?: string;
  /** True if a patch creates the file, which counts as a `write` and not as an `edit`. */
  created?: boolean;
  /** For a file that a shell line writes, the working directory of that command. */
  cwd?: string;
  /** For a file that a shell line writes, the number of simple commands that precede the write. */
  commandCount?: number;
  /** Why a shell line might not write the file. */
  ambiguityReason?: string;
}

export interface Call {
  kind: 'call';
  /** The tool name used by the host or by gptme. */
  tool: string;
  /** The shell line. A patch that a host passes under this name belongs in `files`. */
  command?: string;
  files?: readonly TouchedFile[];
  cwd?: string;
  /** The shell tool's own directory argument: absolute, or relative to `cwd`. */
  workdir?: string;
  /** `cwd` as the host reports it, with symlinks unresolved. */
  hostCwd?: string;
  /** The temporary directory. */
  temp?: string;
  /** The base directory of relative globs. Defaults to `cwd`. */
  root?: string;
  /** The user's home directory, for globs that start with `~/`. */
  home?: string;
}

/** The agent ends its turn. */
export interface TurnEnd {
  kind: 'end';
  /** From the session log: the `finish` rules whose last step is an edit. */
  pendingRuleIds?: readonly number[];
  /** From an example: the successful calls of the turn, in order. */
  calls?: readonly Call[];
}

export type Observation =
  | Call
  | TurnEnd
  /** A user's prompt, or the agent's recent message. */
  | { kind: 'prompt' | 'words'; text: string }
  /** The output of a failed call, and its shell line if known. Only recall reads `command`. */
  | { kind: 'failure'; text: string; command?: string }
  /** A conversation or subagent starts, or resumes after compaction. */
  | { kind: 'start' };

const MAX_EDGE_LENGTH = 32 * 1024;

/** Returns the input of keywords, patterns and errors. They only advise, so the middle of a long text is dropped. */
export function extractProse(observation: Observation): string {
  if (observation.kind === 'start' || observation.kind === 'end') return '';
  const text = stripFrames(observation.kind === 'call' ? (observation.command ?? '') : observation.text);
  if (text.length <= 2 * MAX_EDGE_LENGTH) return toNfc(text);
  return toNfc(`${text.slice(0, MAX_EDGE_LENGTH)}\n…\n${text.slice(-MAX_EDGE_LENGTH)}`);
}
