// Turns a host's payload into its response, for both the hook command and the MCP server.
import type { HookEvent, HookResponse } from '../hook/event.ts';
import { type HandleEventOptions, handleHookEvent } from '../hook/handle-event.ts';
import type { Adapter, Payload } from './adapter.ts';
import { loadAdapter } from './registry.ts';

type HookOptions = HandleEventOptions & Pick<HookEvent, 'startedAt'>;

/** Returns the JSON text to print, or '' for no output. */
export async function handleHookPayload(host: string, payload: Payload, options: HookOptions = {}): Promise<string> {
  // Copilot sets this variable for hooks only, and Claude Code sends no `timestamp`.
  const copilotProject = host === 'claude' && Object.hasOwn(payload, 'timestamp') && process.env.COPILOT_PROJECT_DIR;
  if (copilotProject) {
    const { hasOwnHooks } = await import('./copilot/claude-hooks.ts');
    return hasOwnHooks(copilotProject) ? '' : handleHookPayload('copilot', payload, options);
  }
  const adapter = await loadAdapter(host);
  const event = parseEvent(adapter, payload);
  if (!event) return '';
  const handleEvent = (): Promise<HookResponse> =>
    handleHookEvent(host, { ...event, startedAt: options.startedAt }, options);
  const response = await (!event.agent && (event.phase === 'start' || event.opensContext)
    ? (await import('./session-start.ts')).handleStart(event, adapter, handleEvent)
    : handleEvent());
  // An array is printed as JSON Lines.
  const values = [adapter.formatResponse(response, payload) ?? []].flat();
  return values.map((value) => JSON.stringify(value)).join('\n');
}

/** Retries without the transcript, so that an unreadable file or a changed format cannot suppress a denial. */
function parseEvent(adapter: Adapter, payload: Payload): HookEvent | undefined {
  try {
    return adapter.parseEvent(payload);
  } catch {
    return adapter.parseEvent({ ...payload, transcript_path: undefined });
  }
}
