// The list of hosts. A host's modules load on demand, so that a hook loads one adapter and no setup code.
import { LessonsError } from '../format/errors.ts';
import type { Adapter } from './adapter.ts';
import type { Host } from './host.ts';

interface Registration {
  loadHost(): Promise<{ host: Omit<Host, 'name'> }>;
  /** Absent for a host without hooks. */
  loadAdapter?(): Promise<{ adapter: Adapter }>;
}

/** Each key is the host's name on the command line and the name of its executable. */
const REGISTRATIONS: Record<string, Registration> = {
  claude: { loadHost: () => import('./claude/host.ts'), loadAdapter: () => import('./claude/adapter.ts') },
  codex: { loadHost: () => import('./codex/host.ts'), loadAdapter: () => import('./codex/adapter.ts') },
  gemini: { loadHost: () => import('./gemini/host.ts'), loadAdapter: () => import('./gemini/adapter.ts') },
  opencode: { loadHost: () => import('./opencode/host.ts'), loadAdapter: () => import('./opencode/adapter.ts') },
  cursor: { loadHost: () => import('./cursor/host.ts'), loadAdapter: () => import('./cursor/adapter.ts') },
  copilot: { loadHost: () => import('./copilot/host.ts'), loadAdapter: () => import('./copilot/adapter.ts') },
};

export const HOST_NAMES = Object.keys(REGISTRATIONS);
export const HOOK_HOST_NAMES = HOST_NAMES.filter((name) => REGISTRATIONS[name]?.loadAdapter);

export const loadHosts = (): Promise<Host[]> =>
  Promise.all(
    Object.entries(REGISTRATIONS).map(async ([name, { loadHost }]) => ({ name, ...(await loadHost()).host })),
  );

export async function loadAdapter(hostName: string): Promise<Adapter> {
  const module = await REGISTRATIONS[hostName]?.loadAdapter?.();
  if (module) return module.adapter;
  const hint = `Name one of ${HOOK_HOST_NAMES.join(', ')}.`;
  throw new LessonsError('usage', `There are no hooks for "${hostName}"`, { hint });
}
