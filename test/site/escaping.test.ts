import { expect, it } from 'vitest';
import { buildSite, createMarkupRegistry, decodeEntities } from './support.ts';

const EXTERNAL_ORIGIN = 'http://127.0.0.1:9';

it("creates no element, event handler or resource URL from an item's text", async () => {
  const { files } = await buildSite(createMarkupRegistry(EXTERNAL_ORIGIN));
  const pages = Object.entries(files).filter(([path]) => path.endsWith('.html'));
  expect(pages).toHaveLength(10);
  for (const [path, page] of pages) {
    expect(page.match(/<script/g).length, path).toBe(
      page.match(/<script type="module" src="[^":]+"><\/script>/g).length,
    );
    expect(page, path).toContain('default-src &#39;none&#39;');
    expect(page, path).not.toMatch(/<iframe|unsafe-|http-equiv="refresh/);
    for (const [tag] of page.matchAll(/<[a-z][^>]*>/g)) {
      expect(tag.replace(/="[^"]*"/g, ''), path).toMatch(/^<[a-z\d]+( (?!on|style)[\w-]+)*\/?>$/i);
      const [, attribute, encodedUrl = ''] = / (href|src)="(.*?)"/.exec(tag) ?? [];
      const url = decodeEntities(encodedUrl);
      expect(url, path).not.toMatch(/^\/|(content|ontent)\//);
      if (!(tag.startsWith('<a ') && attribute === 'href' && url.startsWith(`${EXTERNAL_ORIGIN}/`)))
        expect(url, path).not.toMatch(/^\w+:/);
    }
  }
  expect(files['skills/bundle.html']).toContain(`<a class="image" href="${EXTERNAL_ORIGIN}/image.png"`);
});

it('copies no bundled file to a path that a browser would execute', async () => {
  const registry = createMarkupRegistry(EXTERNAL_ORIGIN);
  const { files } = await buildSite(registry);
  const active = ['page.html', 'logo.svg'].map((name) => registry[`skills/bundle/${name}`]);
  const copies = Object.keys(files).filter((path) => active.includes(files[path]));
  expect(copies.map((path) => path.split('/')[0])).toEqual(['content', 'content']);
  expect(Object.keys(files).filter((path) => path.includes('/images/'))).toHaveLength(1);
});
