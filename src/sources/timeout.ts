import { LessonsError } from '../format/errors.ts';

const DEFAULT_TIMEOUT_SECONDS = 30;
/** The total timeout of a request, as a multiple of the idle timeout. */
const TOTAL_TIMEOUT_FACTOR = 40;

/** Returns the idle timeout: the maximum time without data from a server. */
export function getIdleTimeoutMs(): number {
  const seconds = Number(process.env.LESSONS_TIMEOUT);
  return (seconds > 0 ? Math.min(seconds, 3600) : DEFAULT_TIMEOUT_SECONDS) * 1000;
}

/** Starts the idle and total timers of a request to `host`. */
export function startRequestTimers(
  host: string,
  onTimeout: (error: LessonsError) => void,
): { resetIdleTimer(): void; stop(): void } {
  const hint = 'Try again, or increase LESSONS_TIMEOUT (in seconds).';
  const startTimer = (ms: number, reason: string): NodeJS.Timeout =>
    setTimeout(() => onTimeout(new LessonsError('timeout', `${host} ${reason} ${ms / 1000} s`, { hint })), ms);
  const idleTimer = startTimer(getIdleTimeoutMs(), 'sent nothing for');
  const totalTimer = startTimer(getIdleTimeoutMs() * TOTAL_TIMEOUT_FACTOR, 'did not finish within');
  return { resetIdleTimer: () => idleTimer.refresh(), stop: () => [idleTimer, totalTimer].forEach(clearTimeout) };
}
