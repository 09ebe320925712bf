/** Returns at most `maxLength` lower-case letters and digits of `text`, with single hyphens between words. */
export function createSlug(text: string, maxLength: number): string {
  const letters = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return (letters.match(/[a-z\d]+/g) ?? []).join('-').slice(0, maxLength).replace(/-$/, '');
}
