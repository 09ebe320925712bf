import { readFileSync, rmSync } from 'node:fs';
import { ignoreMissingFile, LessonsError } from '../../format/errors.ts';
import { readMarkdown } from '../../format/frontmatter.ts';
import { compareText } from '../../format/item.ts';
import { serializeItem } from '../../format/write-item.ts';
import type { Home } from '../../home/paths.ts';
import { writeAtomic } from '../../home/write-file.ts';
import { createBadLessonError, type LessonInput, readLessonFields } from '../lesson-input.ts';
import { type CandidateStatus, getCandidateFile, listCandidateIds } from './candidate-store.ts';

/** A captured lesson that nobody has accepted yet. All its text is redacted. */
export interface Candidate {
  id: string;
  tier: 1 | 2;
  lesson: LessonInput;
  gist: string;
  conversations: string[];
  /** Names of the projects in which it occurred. */
  projects: string[];
  /** Set on acceptance: the lesson's path relative to the home, and whether its scope is empty. */
  savedAs?: string;
  isGlobal?: boolean;
  /** For a rule that `import` split from a file. `bytes` is the always-loaded context that its lesson replaces. */
  source?: { file: string; line: number; bytes: number };
  /** Where `import --to` or `--project` saves the lesson, instead of the user home. Each is an absolute path. */
  target?: { checkout?: string; project?: string };
  context: string;
}

/** A candidate file that cannot be parsed. */
export interface BrokenCandidate {
  file: string;
  message: string;
}

/** Returns undefined if the file is missing or cannot be parsed. */
export function readCandidate(
  user: Home,
  status: CandidateStatus,
  id: string,
  onBroken?: (broken: BrokenCandidate) => void,
): Candidate | undefined {
  const file = getCandidateFile(user, status, id);
  try {
    return ignoreMissingFile(() => parseCandidate(readFileSync(file), id));
  } catch (error) {
    if (!(error instanceof LessonsError)) throw error;
    onBroken?.({ file, message: error.message });
    return undefined;
  }
}

function parseCandidate(bytes: Uint8Array, id: string): Candidate {
  const { frontmatter, body } = readMarkdown(bytes);
  const candidate = { ...frontmatter?.data, id, context: body.trim() } as Candidate;
  const { lesson, gist, conversations, projects } = candidate;
  if (lesson && typeof gist === 'string' && [conversations, projects].every(Array.isArray))
    return { ...candidate, lesson: readLessonFields(lesson) };
  throw createBadLessonError(
    'A candidate needs valid frontmatter with `lesson`, `gist`, `conversations` and `projects`',
  );
}

export function writeCandidate(user: Home, status: CandidateStatus, { id, context, ...keys }: Candidate): void {
  writeAtomic(getCandidateFile(user, status, id), serializeItem(keys, context), { fsync: false });
}

export function moveCandidate(user: Home, status: Exclude<CandidateStatus, 'pending'>, candidate: Candidate): void {
  const stored = readCandidate(user, status, candidate.id);
  const mergeLists = (key: 'conversations' | 'projects'): string[] => [
    ...new Set([...(stored?.[key] ?? []), ...candidate[key]]),
  ];
  writeCandidate(user, status, {
    ...candidate,
    conversations: mergeLists('conversations'),
    projects: mergeLists('projects'),
    context: '',
  });
  rmSync(getCandidateFile(user, 'pending', candidate.id), { force: true });
}

/** Sorts by frequency. Each additional project weighs as much as two conversations. */
export function listPendingCandidates(user: Home, onBroken?: (broken: BrokenCandidate) => void): Candidate[] {
  const getWeight = ({ conversations, projects }: Candidate): number =>
    conversations.length + 2 * Math.max(1, projects.length);
  return listCandidateIds(user, 'pending')
    .flatMap((id) => readCandidate(user, 'pending', id, onBroken) ?? [])
    .sort((a, b) => getWeight(b) - getWeight(a) || a.tier - b.tier || compareSources(a, b) || compareText(a.id, b.id));
}

/** Keeps the rules of an imported file in their order. */
const compareSources = ({ source: a }: Candidate, { source: b }: Candidate): number =>
  compareText(a?.file ?? '', b?.file ?? '') || (a?.line ?? 0) - (b?.line ?? 0);

export function findCandidate(user: Home, idPrefix: string): Candidate {
  const [candidate, other] = listCandidateIds(user, 'pending')
    .filter((id) => idPrefix !== '' && id.startsWith(idPrefix))
    .flatMap((id) => readCandidate(user, 'pending', id) ?? []);
  if (candidate && !other) return candidate;
  const message = `"${idPrefix}" matches ${candidate ? 'several candidates' : 'no candidate'}`;
  throw new LessonsError(candidate ? 'ambiguous-id' : 'unknown-id', message, { hint: 'See `lessons review --list`.' });
}
