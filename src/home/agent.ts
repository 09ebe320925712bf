const AGENT_VARIABLES = [
  'CLAUDECODE',
  'CODEX_SESSION_ID',
  'CODEX_THREAD_ID',
  'GEMINI_CLI',
  'OPENCODE',
  'COPILOT_CLI',
  'CURSOR_AGENT',
];

/** Whether this process is a command that an agent ran. */
export function isRunByAgent(): boolean {
  return AGENT_VARIABLES.some((name) => process.env[name]);
}
