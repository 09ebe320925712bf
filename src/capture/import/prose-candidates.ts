// Stores each rule of an instruction file as a candidate for `review`.
import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { computeSha256 } from '../../format/digest.ts';
import { LessonsError, toFailure } from '../../format/errors.ts';
import { formatBytes, limits } from '../../format/limits.ts';
import type { Home } from '../../home/paths.ts';
import { type LessonInput, SUMMARY_LENGTH } from '../lesson-input.ts';
import { describeRedaction, redactFields } from '../redact-fields.ts';
import { type CandidateStatus, getCandidateFile } from '../review/candidate-store.ts';
import { type Candidate, readCandidate, writeCandidate } from '../review/candidates.ts';
import { getFirstSentence, normalizeWords, truncateText } from '../words.ts';
import type { RuleOrigin } from './origin.ts';
import type { ImportReport } from './report.ts';
import { type ProseRule, removeListMarker, splitProse } from './split-prose.ts';
import { suggestTriggers } from './suggest-triggers.ts';

export interface ProseFile {
  file: string;
  body: string;
  /** The number of lines in the file before `body`. */
  lineOffset: number;
  origin: RuleOrigin;
  /** The projects that the rules apply to. */
  scope: string[];
  target?: Candidate['target'];
}

const STATUSES: CandidateStatus[] = ['accepted', 'rejected', 'pending'];
const ID_LENGTH = 15;
const INCLUDE_LINE = /^@\S+$/;

/** The caller must hold the candidates' mutex. A rule that is a candidate already, in any status, is not stored again. */
export async function storeProseCandidates(prose: ProseFile, user: Home, report: ImportReport): Promise<void> {
  const rules = splitProse(prose.body);
  if (rules.length > limits.proseRules)
    throw new LessonsError('too-large', `The file has ${rules.length} rules, and the limit is ${limits.proseRules}`);
  if (rules.length === 0) report.losses.push({ from: prose.file, message: 'It has no rule' });
  for (const rule of rules) {
    const line = prose.lineOffset + rule.line;
    const from = `${prose.file}:${line}`;
    try {
      const isInclude = rule.text.split('\n').every((text) => INCLUDE_LINE.test(removeListMarker(text.trim())));
      const losses = isInclude ? [] : await storeCandidate({ ...rule, line }, prose, user, report);
      if (isInclude || /(?:^|\s)@[\w./~-]+\.md\b/.test(rule.text))
        losses.push(
          'A file that it includes with @ is not followed. Import that file too, with --split if it has another name than AGENTS.md or CLAUDE.md',
        );
      report.losses.push(...losses.map((message) => ({ from, message })));
    } catch (error) {
      report.failures.push({ from, message: toFailure(error).message });
    }
  }
}

/** Returns the losses. */
async function storeCandidate(
  rule: ProseRule,
  { file, origin, scope, target }: ProseFile,
  user: Home,
  report: ImportReport,
): Promise<string[]> {
  const ownText = removeListMarker(rule.text);
  const text = rule.introduction ? `${rule.introduction}\n${rule.text}` : ownText;
  if (Buffer.byteLength(text) > limits.proseRuleBytes)
    throw new LessonsError('too-large', `The rule is over ${formatBytes(limits.proseRuleBytes)}`);
  const id = computeSha256(JSON.stringify([scope, origin.directory, text.replace(/\s+/g, ' ')])).slice(0, ID_LENGTH);
  // A copy of the file, such as an AGENTS.md that CLAUDE.md links to, adds nothing.
  if (report.candidates.some((candidate) => candidate.id === id)) return [];
  const storedStatus = STATUSES.find((status) => existsSync(getCandidateFile(user, status, id)));
  let candidate = storedStatus && readCandidate(user, storedStatus, id);
  let losses: string[] = [];
  const isTargetProject = origin.root !== undefined && origin.root === (target?.checkout ?? target?.project);
  const destination = { target, projects: isTargetProject ? [] : scope };
  if (candidate && storedStatus === 'pending' && !isDeepStrictEqual(candidate.target, target))
    writeCandidate(user, 'pending', { ...candidate, ...destination });
  if (!storedStatus) {
    // Triggers are suggested from the redacted text, so that they contain no credential.
    const { value, redactions } = await redactFields({ text, ownText, heading: rule.heading });
    const trigger = suggestTriggers(value.text, origin);
    const lesson: LessonInput = {
      summary: createSummary(origin.directory, value.heading, value.ownText),
      solution: value.text,
      trigger: trigger.length > 0 || !origin.directory ? trigger : [`path:${origin.directory}/**`],
    };
    // A host loads the file of a subdirectory only when the agent works there.
    const source = { file, line: rule.line, bytes: origin.directory ? 0 : rule.bytes };
    const gist = normalizeWords(lesson.summary ?? '');
    candidate = { id, tier: 1, lesson, gist, conversations: [], ...destination, source, context: '' };
    writeCandidate(user, 'pending', candidate);
    losses = redactions.filter(({ field }) => field !== 'ownText').map(describeRedaction);
  }
  if (!candidate) return ['Its candidate from an earlier import cannot be read; see `lessons review --list`'];
  const { lesson, source } = candidate;
  report.candidates.push({
    id,
    from: `${file}:${rule.line}`,
    summary: lesson.summary ?? '',
    trigger: lesson.trigger ?? [],
    outcome: storedStatus ?? 'added',
  });
  if (storedStatus === 'accepted') report.savedBytes.accepted += source?.bytes ?? 0;
  else if (storedStatus !== 'rejected' && lesson.trigger?.length) report.savedBytes.pending += source?.bytes ?? 0;
  return losses;
}

/** Names `directory`, because a trigger on a command also fires outside it. */
function createSummary(directory: string, heading: string, text: string): string {
  const isProse = !/^\s*(?:```|~~~|\||<)/.test(text);
  const sentence =
    isProse || !heading
      ? getFirstSentence(text.replaceAll('**', '').replace(/\n(?=[\p{L}`])/gu, ' '), SUMMARY_LENGTH)
      : '';
  return truncateText(
    [directory && `In ${directory}`, truncateText(heading, 40), sentence.replace(/:$/, '')].filter(Boolean).join(': '),
    SUMMARY_LENGTH,
  );
}
