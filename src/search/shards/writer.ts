import { ByteWriter } from '../byte-writer.ts';
import { type InvertedIndex, invertDocuments, type TermEntry } from '../invert.ts';
import { getWordPage } from '../layout.ts';
import { type SearchDocument, writeTerm, writeWordPages } from '../segment-writer.ts';
import { COMMON_SHARD, getShardName, isCommonTerm, type ShardIndexHeader } from './layout.ts';

type Shards = Map<string, Uint8Array>;

const TERM_SHARD_BYTES = 12 * 1024;
/** A bundle ends at a change of first letter after the minimum size, and at any term after the maximum. */
const [MIN_BUNDLE_BYTES, MAX_BUNDLE_BYTES] = [32 * 1024, 256 * 1024];

/** Indexes `documents` as one segment, and returns its term records and word pages as named shards. */
export function buildShards(documents: readonly SearchDocument[]): { head: ShardIndexHeader; shards: Shards } {
  const { entries, words, ...lengths } = invertDocuments(documents);
  const sortedEntries = [...entries.values()].sort((a, b) => (a.term < b.term ? -1 : 1));
  const common = new ByteWriter();
  for (const entry of sortedEntries) if (isCommonTerm(entry.term)) writeTerm(common, entry);
  const shards: Shards = new Map([[COMMON_SHARD, common.toBytes()]]);
  const otherEntries = sortedEntries.filter(({ term }) => !isCommonTerm(term));
  const runs = addTermShards(shards, otherEntries);
  return { head: { ...lengths, runs, ...addWordShards(shards, words) }, shards };
}

function addTermShards(shards: Shards, sortedEntries: TermEntry[]): ShardIndexHeader['runs'] {
  const runs: ShardIndexHeader['runs'] = [];
  const records = new ByteWriter();
  let [bundle, runStart] = [0, 0];
  for (const [index, entry] of sortedEntries.entries()) {
    writeTerm(records, entry);
    const next = sortedEntries[index + 1];
    const endsBundle =
      !next || records.length >= (next.term[0] === entry.term[0] ? MAX_BUNDLE_BYTES : MIN_BUNDLE_BYTES);
    if (!endsBundle && records.length - runStart < TERM_SHARD_BYTES) continue;
    const bytes = records.toBytes();
    shards.set(getShardName('terms', runs.length), bytes.slice(runStart));
    runs.push({ lastTerm: entry.term, size: bytes.length - runStart, bundle });
    if (endsBundle) {
      shards.set(getShardName('bundle', bundle++), bytes);
      records.length = 0;
    }
    runStart = records.length;
  }
  return runs;
}

function addWordShards(
  shards: Shards,
  words: InvertedIndex['words'],
): Pick<ShardIndexHeader, 'wordPages' | 'tailPages'> {
  const pages = new ByteWriter();
  const ends = writeWordPages(pages, words);
  const bytes = pages.toBytes();
  const wordPages = [...ends.keys()].filter((page) => ends[page] !== (ends[page - 1] ?? 0));
  for (const page of wordPages) shards.set(getShardName('words', page), bytes.subarray(ends[page - 1], ends[page]));

  const tails = new Map<number, string>();
  for (const line of new TextDecoder().decode(bytes).split('\n').slice(1)) {
    const page = getWordPage(line.slice(1));
    tails.set(page, `${tails.get(page) ?? ''}\n${line}`);
  }
  for (const [page, text] of tails) shards.set(getShardName('tails', page), new TextEncoder().encode(text));
  return { wordPages, tailPages: [...tails.keys()] };
}
