import type { ErrorCode } from './error-codes.ts';

export interface LessonsErrorOptions {
  /** The next step for the user, usually a command. */
  hint?: string;
  cause?: unknown;
}

/** A failure that a user can act on. `code` is stable, for programs and tests. */
export class LessonsError extends Error {
  override readonly name = 'LessonsError';
  readonly code: ErrorCode;
  readonly hint: string | undefined;

  constructor(code: ErrorCode, message: string, { hint, cause }: LessonsErrorOptions = {}) {
    super(message, { cause });
    this.code = code;
    this.hint = hint;
  }
}

/** A failure as data, for reports and JSON. */
export interface Failure {
  code: ErrorCode;
  message: string;
  hint?: string;
}

export function toFailure(error: unknown): Failure {
  const { code, message, hint } = error as Partial<LessonsError>;
  return { code: String(code ?? 'unexpected') as ErrorCode, message: message ?? String(error), ...(hint && { hint }) };
}

export function toLessonsError({ code, message, hint }: Failure): LessonsError {
  return new LessonsError(code, message, { hint });
}

/** `NotFoundError` is the code with which isomorphic-git reports a missing object. */
export function hasCode(error: unknown, ...codes: (ErrorCode | 'NotFoundError')[]): boolean {
  return codes.includes((error as LessonsError)?.code);
}

/** Runs a file operation, and returns undefined if the path does not exist. */
export function ignoreMissingFile<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}
