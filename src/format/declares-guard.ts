/**
 * Returns true if `bytes` appear to set a denying `action`. It parses nothing, so it also works on a file with invalid
 * YAML or in UTF-16.
 */
export function declaresGuard(bytes: Uint8Array): boolean {
  const text = new TextDecoder().decode(bytes).replaceAll('\0', '');
  return /\baction\W{1,40}(pause|ask|block)\b/i.test(text);
}
