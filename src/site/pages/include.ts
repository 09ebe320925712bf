import { parseSource } from '../../sources/source.ts';
import { getWebUrl } from '../../sources/web-url.ts';
import type { SiteItem } from '../read-items.ts';
import { type Content, html } from '../shared/html.ts';

/** Names the repository that holds an included item. */
export function renderIncludeSection({ includedFrom }: SiteItem): Content {
  if (!includedFrom) return undefined;
  const { name, source, path, commit } = includedFrom;
  const parsed = parseSource(source, { base: '/' });
  const url = getWebUrl(parsed);
  const repository = url ? html`<a href="${url.href}" rel="noreferrer">${url.host}${url.pathname}</a>` : source;
  return html`<section aria-labelledby="origin"><h2 class="label" id="origin">Origin</h2>
<p>Included as <code>${name}</code> from ${repository}${path && html`, in <code>${path}</code>`}, at commit <code>${commit.slice(0, 7)}</code>.</p></section>`;
}
