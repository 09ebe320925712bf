import type { Phrase } from './condition.ts';

/** Returns "a, b or c". */
export const listAlternatives = (values: string[]): Phrase =>
  values.flatMap((code, index) => [index === 0 ? '' : index === values.length - 1 ? ' or ' : ', ', { code }]);
