// Merges the occurrences of one scan into the candidates.
import { basename } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { computeSha256 } from '../../format/digest.ts';
import type { Home } from '../../home/paths.ts';
import { isInScope } from '../../match/scope.ts';
import { SUMMARY_LENGTH } from '../lesson-input.ts';
import { redactFields } from '../redact-fields.ts';
import { type CandidateStatus, listCandidateIds } from '../review/candidate-store.ts';
import { type Candidate, readCandidate, writeCandidate } from '../review/candidates.ts';
import { computeWordOverlap, normalizeWords, truncateText } from '../words.ts';
import type { CandidateOccurrence } from './blocks.ts';

interface StoredCandidate {
  status: CandidateStatus;
  candidate: Candidate;
  /** The words of its gist. */
  vocabulary: Set<string>;
}

const MIN_GIST_OVERLAP = 0.7;
/** An id starts with the hash of its subject, so that comparable candidates are found by file name. */
const PREFIX_LENGTH = 5;
/** Sufficient for ranking, and within the frontmatter size limit. */
const MAX_CONVERSATIONS = 1000;
const CONTEXT_LINES = 5;
const CONTEXT_WIDTH = 200;

export class CandidateMerger {
  createdCount = 0;
  /** The number of new conversations for each accepted lesson, keyed by `savedAs`. */
  readonly recurrences = new Map<string, number>();
  readonly #user: Home;
  readonly #ids: [CandidateStatus, string][];
  readonly #bySubject = new Map<string, StoredCandidate[]>();
  readonly #changed = new Set<StoredCandidate>();
  /** Unparsable files contain a user's edit, and are never overwritten. */
  readonly #brokenIds = new Set<string>();

  constructor(user: Home) {
    this.#user = user;
    this.#ids = (['accepted', 'rejected', 'pending'] as const).flatMap((status) =>
      listCandidateIds(user, status).map((id): [CandidateStatus, string] => [status, id]),
    );
  }

  /** Returns the candidate that `occurrence` was merged into, if that candidate is pending. */
  async add(
    occurrence: CandidateOccurrence,
    conversation: string,
    project: string | undefined,
  ): Promise<Candidate | undefined> {
    const { subject, gist } = (await redactFields({ subject: occurrence.subject, gist: occurrence.gist })).value;
    const prefix = computeSha256(`${occurrence.tier} ${normalizeWords(subject)}`).slice(0, PREFIX_LENGTH);
    const words = normalizeWords(gist);
    const siblings = this.#loadBySubject(prefix);
    const vocabulary = new Set(words.split(' '));
    const similar = siblings.filter(
      (sibling) => computeWordOverlap(sibling.vocabulary, vocabulary) >= MIN_GIST_OVERLAP,
    );
    // A candidate accepted for one project becomes pending again when it occurs in another.
    let target = similar.find(
      ({ status, candidate }) =>
        status !== 'accepted' ||
        !project ||
        candidate.isGlobal ||
        isInScope({ scope: candidate.projects }, [project, basename(project)]),
    );
    if (!target) {
      const id = prefix + computeSha256(words).slice(0, 2 * PREFIX_LENGTH);
      if (this.#brokenIds.has(similar[0]?.candidate.id ?? id)) return undefined;
      const { context, ...parts } = await redactOccurrence(occurrence);
      const template = similar[0]?.candidate ?? { id, tier: occurrence.tier, ...parts };
      target = {
        status: 'pending',
        vocabulary,
        candidate: { ...template, savedAs: undefined, conversations: [], projects: [], context },
      };
      siblings.push(target);
      this.createdCount++;
    }
    if (target.status !== 'rejected') this.#recordOccurrence(target, computeSha256(conversation).slice(0, 10), project);
    return target.status === 'pending' ? target.candidate : undefined;
  }

  save(): void {
    for (const { status, candidate } of this.#changed) writeCandidate(this.#user, status, candidate);
  }

  #recordOccurrence(stored: StoredCandidate, conversation: string, project: string | undefined): void {
    const { conversations, projects, savedAs } = stored.candidate;
    if (conversations.includes(conversation) || conversations.length >= MAX_CONVERSATIONS) return;
    conversations.push(conversation);
    if (project && !projects.includes(project)) projects.push(project);
    if (savedAs) this.recurrences.set(savedAs, (this.recurrences.get(savedAs) ?? 0) + 1);
    this.#changed.add(stored);
  }

  #loadBySubject(prefix: string): StoredCandidate[] {
    const siblings =
      this.#bySubject.get(prefix) ??
      this.#ids.flatMap(([status, id]) => {
        const candidate = id.startsWith(prefix) && readCandidate(this.#user, status, id, () => this.#brokenIds.add(id));
        return candidate ? [{ status, candidate, vocabulary: new Set(candidate.gist.split(' ')) }] : [];
      });
    this.#bySubject.set(prefix, siblings);
    return siblings;
  }
}

/** Redacts before truncating, because a truncated secret might not be detected. */
async function redactOccurrence(
  occurrence: CandidateOccurrence,
): Promise<Pick<Candidate, 'lesson' | 'gist' | 'context'>> {
  const plain = occurrence.context.map((part) => stripVTControlCharacters(part).replaceAll('\0', ''));
  const fields = { ...occurrence.lesson, gist: occurrence.gist, context: plain };
  const triggerOrigin = occurrence.tier === 1 ? 'transcript' : 'inferred';
  const { gist, context, ...lesson } = (await redactFields(fields, { triggerOrigin })).value;
  const contextLines = context.flatMap((text) => {
    const lines = text.split('\n').filter((line) => line.trim());
    return lines.length > CONTEXT_LINES ? [...lines.slice(0, 1), '…', ...lines.slice(2 - CONTEXT_LINES)] : lines;
  });
  return {
    lesson: { ...lesson, summary: lesson.summary && truncateText(lesson.summary, SUMMARY_LENGTH) },
    gist: normalizeWords(gist),
    context: contextLines.map((line) => truncateText(line, CONTEXT_WIDTH)).join('\n'),
  };
}
