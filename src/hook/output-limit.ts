/** Hosts truncate a hook's text at this size. */
const MAX_CONTEXT_BYTES = 10_000;

export const fitsHookOutput = (text: string): boolean => Buffer.byteLength(text) < MAX_CONTEXT_BYTES;
