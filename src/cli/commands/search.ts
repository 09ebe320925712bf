import { type SearchResult, searchLibrary } from '../../api/search.ts';
import { defineCommand } from '../command.ts';
import { FILTER_OPTIONS } from '../options.ts';
import type { Part } from '../output.ts';
import { formatInstallHint, listAnnotations } from '../print-listing.ts';

export default defineCommand({
  argumentRange: [1, Infinity],
  acceptsFreeText: true,
  options: {
    ...FILTER_OPTIONS,
    limit: { type: 'number', default: 10, requiresArg: true, describe: 'Maximum number of results' },
  },
  examples: [
    ['lessons search git push -u', 'Flags, paths and error messages are fine'],
    ['lessons search pdf --type skill', 'Only skills'],
    ['lessons search -- --json', 'After --, everything is the query'],
  ],
  async run({ words, type, tag, kind, status, registry, limit }, out) {
    const results = await searchLibrary(words.join(' '), { type, tags: tag, kind, status, registry, limit });
    const needsSync = results.length === 0 && !(await import('../print-next-steps.ts')).hasSyncedBefore();
    out.result(results, () => {
      if (results.length === 0) out.note('Nothing matches.', needsSync ? ' `lessons sync` installs lessons.' : '');
      for (const [index, result] of results.entries()) {
        const annotations = listAnnotations(result);
        if (index > 0) out.line();
        out.line(
          ['cyan', `${result.source}:${result.id}`],
          '  ',
          ['bold', result.title],
          ['dim', annotations && `  (${annotations})`],
        );
        out.line('  ', ...highlightSnippet(result));
        if (!result.installed) out.line(['dim', `  ${formatInstallHint(result)}`]);
      }
    });
  },
});

function highlightSnippet({ snippet, highlights }: SearchResult): Part[] {
  const marked = highlights.flatMap(([start, end], index): Part[] => [
    snippet.slice(highlights[index - 1]?.[1] ?? 0, start),
    ['yellow', snippet.slice(start, end)],
  ]);
  return [...marked, snippet.slice(highlights.at(-1)?.[1] ?? 0)];
}
