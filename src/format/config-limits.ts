import { visit } from 'jsonc-parser';
import { formatBytes, limits } from './limits.ts';

/** Returns which limit the text of a lessons.config.json exceeds, if any. The parser overflows the stack on deep nesting. */
export function findExceededConfigLimit(text: string): string | undefined {
  if (Buffer.byteLength(text) > limits.registryConfigBytes)
    return `is larger than ${formatBytes(limits.registryConfigBytes)}`;
  let depth = 0;
  const enterScope = (): void => {
    if (++depth > limits.registryConfigDepth) throw new RangeError();
  };
  const leaveScope = (): void => void depth--;
  try {
    visit(text, {
      onObjectBegin: enterScope,
      onArrayBegin: enterScope,
      onObjectEnd: leaveScope,
      onArrayEnd: leaveScope,
    });
    return undefined;
  } catch {
    return `is nested more than ${limits.registryConfigDepth} levels deep`;
  }
}
