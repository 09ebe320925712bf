/** Joins the first `maxCount` of `names` and counts the rest, as in `a, b and 3 more`. */
export function formatList(names: readonly string[], maxCount: number): string {
  const omitted = names.length > maxCount ? ` and ${names.length - maxCount} more` : '';
  return names.slice(0, maxCount).join(', ') + omitted;
}
