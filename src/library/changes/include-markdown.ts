import type { Include } from '../../format/generated/registry.ts';
import type { IncludeChange } from './item-change.ts';

type FormatCode = (text: string) => string;

/** Returns the list item for an added, changed or removed include. */
export function renderIncludeChange({ name, before, after, baseError }: IncludeChange, formatCode: FormatCode): string {
  const change = !before ? 'added' : after ? 'changed' : 'removed';
  const fields = (['source', 'path', 'commit', 'only', 'except'] as const).flatMap((key) => {
    const formatValue = (include: Include): string => [include[key] ?? []].flat().map(formatCode).join(', ') || 'none';
    const values = new Set([before, after].flatMap((include) => (include ? [formatValue(include)] : [])));
    return values.size === 1 && values.has('none') ? [] : [`  - ${key}: ${[...values].join(' → ')}`];
  });
  const note = baseError
    ? [`  - **Its earlier items are unknown**, so none is listed as changed or removed: ${formatCode(baseError)}`]
    : [];
  return [`- ${change} include ${formatCode(name)}`, ...fields, ...note].join('\n');
}
