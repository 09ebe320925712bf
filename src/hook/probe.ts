// `doctor` sends calls through the configured hooks. Such a probe is evaluated like any call, but changes no state.
import type { HookEvent } from './event.ts';
import type { AgentLog } from './session-log.ts';

export const PROBE_CONVERSATION = 'lessons-doctor-probe';

export const isProbe = ({ conversation }: HookEvent): boolean => conversation === PROBE_CONVERSATION;

/** Discards its records, so a probe spends no pause and is not counted. */
export const PROBE_LOG: AgentLog = { readRecords: () => [], append: () => {} };
