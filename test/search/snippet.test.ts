import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createSnippet } from '../../src/search/snippet.ts';

const renderHighlights = (body, terms) => {
  const { text, highlights } = createSnippet(body, terms);
  return highlights.reduceRight((line, [a, b]) => `${line.slice(0, a)}[${line.slice(a, b)}]${line.slice(b)}`, text);
};
const filler = 'Nothing to see here. '.repeat(3000);

test('selects the passage with the most terms, at any offset', () => {
  const body = `Use git.\n${filler}\nPlain git stashes skip new files. ${filler}`;
  expect(renderHighlights(body, ['stash', 'git'])).toMatch(
    /^Plain \[git\] \[stashes\] skip new files\. Nothing.{100,125}…$/,
  );
});

test('ignores words that contain a term as a substring', () => {
  const body = `A digit, a portal and a report. ${filler}Open the port for git.`;
  expect(renderHighlights(body, ['port', 'git'])).toBe('…Open the [port] for [git].');
});

test('starts at offset 0 when nothing matches', () => {
  expect(createSnippet('# Title\n\nFirst line.', ['absent'])).toEqual({ text: 'Title First line.', highlights: [] });
  expect(createSnippet('', [])).toEqual({ text: '', highlights: [] });
});

test('strips markup but keeps code that resembles it', () => {
  const body = '## **Never** glob `**/*.ts` with f(**kwargs, **more)\n```sh\nls\n```';
  expect(renderHighlights(body, ['glob'])).toBe('Never [glob] `**/*.ts` with f(**kwargs, **more) ls');
});

test('contains no terminal control characters', () => {
  expect(renderHighlights('a\x1b[2Jb\r\x9b\u202egit\x07', ['git'])).toBe('a [2Jb [git]');
});

test('is at most 162 characters of well-formed text, with sorted highlights', () => {
  const fragment = fc.constantFrom('git', 'Git', ' ', '\n', '🙂', '🙂'.repeat(30), 'İ', '数据', 'x'.repeat(50), '**');
  fc.assert(
    fc.property(fc.array(fragment, { maxLength: 120, size: 'max' }), (fragments) => {
      const { text, highlights } = createSnippet(fragments.join(''), ['git', '数据']);
      expect(text.length).toBeLessThanOrEqual(162);
      expect(text.isWellFormed()).toBe(true);
      const bounds = [0, ...highlights.flat(), text.length];
      expect(bounds).toEqual(bounds.toSorted((a, b) => a - b));
    }),
    { seed: 1, numRuns: 300 },
  );
});
