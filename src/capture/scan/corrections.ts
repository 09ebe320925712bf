// Tier 2: a failed call, followed by a different invocation that succeeded or by a correction from the user.
// Rerunning the same command after a code change is not a correction.
import { MAX_LINE_LENGTH } from '../../format/error-lines.ts';
import { maskPasswords } from '../../redact/redact.ts';
import type { TranscriptEvent } from '../../transcripts/events.ts';
import { findMainCommands, getCommandPrefix } from '../triggers/commands.ts';
import { formatInlineCode } from '../words.ts';
import type { CandidateOccurrence } from './blocks.ts';
import { diagnoseFailure, getErrorSignature } from './failures.ts';
import { type FailedCall, type Fix, findFix } from './fixes.ts';

type ShellEvent = Extract<TranscriptEvent, { kind: 'shell' }>;

/** The maximum number of shell calls between a failure and its correction. */
const MAX_CORRECTION_CALL_DISTANCE = 6;
const MAX_USER_CORRECTION_CALL_DISTANCE = 2;
const MAX_COMMAND_LENGTH = 4000;
const MAX_CORRECTION_LENGTH = 600;
const FILE_WRITE_PATTERN =
  /\bsed\b[^|\n]{0,20} -i|\b(?:cat|echo|printf)\b[^|\n]{0,2000}(?<![2&])> ?(?!\/dev\/)[\w./~"']|\b(?:tee|patch|touch|mv)\s|\bgit (?:apply|checkout|restore|stash|reset)\b/;
const USER_CORRECTION_PATTERN =
  /^(?:no[,.!]|nope\b|stop\b|wrong\b|don['’]?t\b|do not\b|never\b|always\b|(?:please |just )?use\b)|\b(?:instead|we (?:use|don['’]t|never|always)|(?:should|must|need to|have to) (?:use|run|pass|set|activate)|(?:project|repo) uses)\b/i;

export class CorrectionDetector {
  #failedCalls: FailedCall[] = [];

  /** The offset of the first uncorrected failed call, where the next scan must resume. */
  get resumeOffset(): number {
    return Math.min(...this.#failedCalls.map(({ offset }) => offset));
  }

  handleEvent(event: TranscriptEvent): CandidateOccurrence[] {
    if (event.kind === 'edit') this.#markFilesChanged();
    if (event.kind === 'user') return this.#handleUserMessage(event.text);
    return event.kind === 'shell' ? this.#handleShellCall(event) : [];
  }

  #markFilesChanged(): void {
    for (const failure of this.#failedCalls) failure.filesChanged = true;
  }

  /** Any user message ends the turn, and discards its failed calls. */
  #handleUserMessage(text: string): CandidateOccurrence[] {
    const last = this.#failedCalls.findLast(
      ({ laterCommands: since }) => since.length <= MAX_USER_CORRECTION_CALL_DISTANCE,
    );
    const isCorrection =
      last &&
      text.length <= MAX_CORRECTION_LENGTH &&
      text.split(/\s+/).length > 2 &&
      USER_CORRECTION_PATTERN.test(text);
    const occurrence = isCorrection && deriveLessonFromUserMessage(last, text);
    this.#failedCalls = [];
    return occurrence ? [occurrence] : [];
  }

  #handleShellCall(call: ShellEvent): CandidateOccurrence[] {
    if (!call.failed && this.#failedCalls.length === 0) return [];
    const isParsable = call.command.length <= MAX_COMMAND_LENGTH;
    if (!isParsable || FILE_WRITE_PATTERN.test(call.command)) this.#markFilesChanged();
    const occurrences: CandidateOccurrence[] = [];
    this.#failedCalls = this.#failedCalls.filter((failure) => {
      const occurrence = isParsable && !call.failed ? deriveLessonFromFix(failure, call.command) : undefined;
      if (occurrence) occurrences.push(occurrence);
      failure.laterCommands.push(call.failed || !isParsable ? '' : call.command);
      // Once the identical command has succeeded, no later call is its correction.
      return (
        !occurrence &&
        failure.laterCommands.length < MAX_CORRECTION_CALL_DISTANCE &&
        (call.failed || call.command !== failure.command)
      );
    });
    if (call.failed && isParsable)
      this.#failedCalls.push({ ...call, ...diagnoseFailure(call.output), laterCommands: [], filesChanged: false });
    return occurrences;
  }
}

function deriveLessonFromFix(failure: FailedCall, line: string): CandidateOccurrence | undefined {
  if (!findFix(failure, line)) return undefined;
  // A fix quotes fragments of the commands, where a password is no longer detectable, so it is recomputed after masking.
  const [command, laterCommands] = [maskPasswords(failure.command), failure.laterCommands.map(maskPasswords)];
  const fix = findFix({ ...failure, command, laterCommands, parsedCommands: undefined }, maskPasswords(line));
  return fix && createOccurrence(failure, fix, `$ ${line}`);
}

function deriveLessonFromUserMessage(failure: FailedCall, text: string): CandidateOccurrence | undefined {
  const [prefix] = findMainCommands(maskPasswords(failure.command)).map(getCommandPrefix);
  if (prefix === undefined) return undefined;
  return createOccurrence(failure, { prefix, solution: text, gist: text, trigger: prefix }, `User: ${text}`);
}

function createOccurrence({ command, output, message }: FailedCall, fix: Fix, outcome: string): CandidateOccurrence {
  const { prefix, solution, gist, unless } = fix;
  const signature =
    message.includes(solution) || message.startsWith("The user doesn't want") ? '' : getErrorSignature(message);
  const trigger = fix.trigger || !signature ? `command: ${fix.trigger ?? prefix}` : `error: ${signature}`;
  const problem = `${formatInlineCode(prefix)} ${signature ? `failed: ${signature}` : 'was the wrong way'}`;
  const subject = trigger.replace(/\b(pip)[\d.]+/, '$1');
  // A longer line is not truncated, because redaction could miss part of a secret.
  const error = signature && signature !== message && message.length <= MAX_LINE_LENGTH ? message : undefined;
  const lesson = { problem, solution, error, trigger: [trigger], unless };
  return { tier: 2, lesson, subject, gist, context: [`$ ${command}`, output, outcome] };
}
