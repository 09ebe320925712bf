import type { Listing } from '../api/index.ts';
import { formatExactPattern } from '../format/ids.ts';
import { quoteShellArgument } from '../format/shell-quote.ts';

/** Returns the properties that distinguish the item from an active, installed, advising lesson. */
export function listAnnotations(listing: Listing): string {
  const { type, status, installed, edited, shadows, includedFrom } = listing;
  return [
    type === 'skill' && 'skill',
    status === 'active' ? describeAction(listing) : status,
    includedFrom && `from ${includedFrom.name}`,
    !installed && 'not installed',
    edited && 'edited',
    shadows.length > 0 && `shadows ${shadows.join(', ')}`,
  ]
    .filter(Boolean)
    .join(', ');
}

function describeAction({ action, effectiveAction }: Listing): string | undefined {
  if (action === 'advise') return undefined;
  if (effectiveAction === action) return action;
  return effectiveAction ? 'only advises' : 'never fires';
}

export function formatInstallHint({ type, id, source, home }: Listing): string {
  return `Install it with: lessons sync ${source}${home === 'project' ? ' --project' : ''} --include=${quoteShellArgument(formatExactPattern({ type, id }))}`;
}
