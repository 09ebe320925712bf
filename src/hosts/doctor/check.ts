import type { SilencedGuard } from '../../api/index.ts';

export interface CheckResult {
  status: 'ok' | 'warning' | 'problem';
  message: string;
  remedy?: string;
  /** Set if the check reports a silenced guard. */
  silencedGuard?: Omit<SilencedGuard, 'message' | 'remedy'>;
}

export const createOk = (message: string): CheckResult => ({ status: 'ok', message });
export const createWarning = (message: string, remedy: string): CheckResult => ({ status: 'warning', message, remedy });
export const createProblem = (message: string, remedy?: string): CheckResult => ({
  status: 'problem',
  message,
  remedy,
});
