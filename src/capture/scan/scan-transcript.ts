import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { computeSha256 } from '../../format/digest.ts';
import { type Bookmark, Transcript } from '../../transcripts/transcript.ts';
import { type CandidateOccurrence, findBlockHashes, parseLessonBlocks } from './blocks.ts';
import { CorrectionDetector } from './corrections.ts';

/** How far a transcript has been scanned. Stored in the ledger; it contains no transcript text. */
export interface Progress {
  size: number;
  modified: number;
  /** The hash of the last bytes read, which distinguishes an appended file from a rewritten one. */
  seal: string;
  bookmark: Bookmark;
  /** Hashes of the blocks in tool output. */
  quoted: string[];
}

interface Scanned {
  progress: Progress;
  bytes: number;
  occurrences: CandidateOccurrence[];
}

const TAIL_BYTES = 256;

/** Reads from the bookmark in `previous`, which precedes any uncorrected failed call. Returns undefined if `file` is unchanged. */
export function scanTranscript(file: string, previous: Progress | undefined): Scanned | undefined {
  const { size, mtimeMs: modified } = statSync(file);
  if (previous?.size === size && previous.modified === modified) return undefined;
  const from =
    previous && previous.size <= size && hashTail(file, previous.size) === previous.seal ? previous : undefined;
  const transcript = new Transcript(file, from?.bookmark);
  const corrections = new CorrectionDetector();
  const quoted = new Set(from?.quoted);
  const occurrences = new Map<string, CandidateOccurrence>();
  for (const event of transcript.events()) {
    const output = event.kind === 'shell' ? event.output : event.kind === 'output' ? event.text : '';
    for (const hash of findBlockHashes(output)) quoted.add(hash);
    for (const occurrence of event.kind === 'agent'
      ? parseLessonBlocks(event.text, quoted)
      : corrections.handleEvent(event))
      occurrences.set(`${occurrence.subject}\n${occurrence.gist}`, occurrence);
  }
  const bookmark = transcript.bookmark();
  bookmark.offset = Math.min(bookmark.offset, corrections.resumeOffset);
  const progress = { size, modified, seal: hashTail(file, size), bookmark, quoted: [...quoted] };
  return { progress, bytes: size - (from?.bookmark.offset ?? 0), occurrences: [...occurrences.values()] };
}

function hashTail(file: string, size: number): string {
  const bytes = Buffer.alloc(Math.min(size, TAIL_BYTES));
  const descriptor = openSync(file, 'r');
  try {
    readSync(descriptor, bytes, 0, bytes.length, size - bytes.length);
  } finally {
    closeSync(descriptor);
  }
  return computeSha256(bytes).slice(0, 16);
}
