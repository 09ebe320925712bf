// Tier 1: the `#lesson` blocks that an agent writes into its own messages.
import { computeSha256 } from '../../format/digest.ts';
import { stripFrames } from '../../match/frame.ts';
import { type LessonInput, splitTags } from '../lesson-input.ts';
import { normalizeWords } from '../words.ts';

/** A possible lesson in one transcript, before redaction. */
export interface CandidateOccurrence {
  /** 1: a `#lesson` block. 2: inferred from a failed call and its correction. */
  tier: 1 | 2;
  lesson: LessonInput;
  /** Occurrences with the same `subject` are merged if their `gist` words overlap enough. */
  subject: string;
  gist: string;
  /** The surrounding transcript text, in order. */
  context: string[];
}

const CLOSING_TAG = '#/lesson';
const MAX_BLOCK_LINES = 60;
const MAX_BLOCK_LENGTH = 8000;
const FIELD = /^\s*(?:- )?\**(tool|trigger|problem|solution|tags|summary)\**:(?:\*\*(?= ))? *(.*)$/i;

type Fields = Record<string, string | undefined>;

const hashSolution = (solution: string): string =>
  computeSha256(normalizeWords(solution.split('\n')[0] ?? '')).slice(0, 12);

/** Hashes the blocks in a tool's `output`. A block that the agent repeats from there is a quotation, and is skipped. */
export function findBlockHashes(output: string): string[] {
  if (!output.includes(CLOSING_TAG)) return [];
  return [...output.matchAll(/solution\**:(.+)/gi)].map(([, solution = '']) => hashSolution(solution));
}

export function* parseLessonBlocks(message: string, quotedHashes: ReadonlySet<string>): Iterable<CandidateOccurrence> {
  if (!message.includes(CLOSING_TAG)) return;
  const lines = stripFrames(message).split(/\r?\n/);
  let start = -1;
  for (const [index, line] of lines.entries()) {
    if (line.trim() === '#lesson') start = index;
    if (line.trim() !== CLOSING_TAG || start < 0) continue;
    const block = index - start <= MAX_BLOCK_LINES ? lines.slice(start + 1, index) : [];
    const { tool, trigger, problem, solution, tags, summary } = parseFields(block);
    const precedingText = lines.slice(Math.max(0, start - MAX_BLOCK_LINES), start).join('\n');
    start = -1;
    if (!problem || !solution || block.join().length > MAX_BLOCK_LENGTH || quotedHashes.has(hashSolution(solution)))
      continue;
    yield {
      tier: 1,
      lesson: {
        summary,
        problem,
        solution,
        tool,
        trigger: trigger ? [trigger] : undefined,
        tags: tags ? splitTags([tags.replace(/^\[|\]$/g, '')]) : undefined,
      },
      subject: trigger ?? '',
      gist: `${problem} ${solution}`,
      context: [(precedingText.split(CLOSING_TAG).at(-1) ?? '').replace(/^```\w*$/gm, '')],
    };
  }
}

/** A value may span several lines. An unfilled placeholder of the template is omitted. */
function parseFields(block: string[]): Fields {
  const fields: Fields = {};
  let key = '';
  for (const line of block) {
    const [, name, value] = FIELD.exec(line) ?? [];
    key = name?.toLowerCase() ?? key;
    fields[key] = name ? value : `${fields[key]}\n${line}`;
  }
  const entries = Object.entries(fields).map(([name, value = '']) => [name, value.trim()] as const);
  return Object.fromEntries(entries.filter(([, value]) => !/^(?:<[^<>]*>|\([^()]*\)|\.{3}|…|)$/.test(value)));
}
