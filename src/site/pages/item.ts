import { posix } from 'node:path';
import { formatBytes } from '../../format/limits.ts';
import { decodeText, splitFences } from '../../format/markdown.ts';
import { isText } from '../../lint/review/review-rule.ts';
import { encodePath } from '../../sources/web-url.ts';
import { createCard } from '../browser-data.ts';
import type { SkillArtifact } from '../discovery.ts';
import { type LinkResolver, renderCodeBlock, renderMarkdown } from '../markdown.ts';
import { FRONT_PAGE, getPathToRoot } from '../paths.ts';
import { toPlainText } from '../plain-text.ts';
import type { SiteFile, SiteItem } from '../read-items.ts';
import { renderBadges } from '../shared/card.ts';
import { type Content, formatCount, html, type Markup } from '../shared/html.ts';
import { formatIdOption, renderSkillsCommand, renderSyncCommand } from './commands.ts';
import { renderValidationNotice } from './error.ts';
import { renderIncludeSection } from './include.ts';
import { renderLayout, type SiteContext } from './layout.ts';
import { renderTriggersSection } from './triggers.ts';

/** `pages` and `images` map a registry path to a path relative to the site root. */
export interface ItemPageContext extends SiteContext {
  pages: ReadonlyMap<string, string>;
  images: ReadonlyMap<string, string>;
  artifacts: ReadonlyMap<SiteItem, SkillArtifact>;
  installPatterns: ReadonlyMap<SiteItem, string>;
}

const MAX_SHOWN_BYTES = 512 * 1024;

export function renderItemPage(site: ItemPageContext, entry: SiteItem): string {
  const { item, body, main, page } = entry;
  const root = getPathToRoot(page);
  const card = createCard(entry);
  const title = card.title || item.id;
  const sourcePaths = new Set(entry.files.map(({ from }) => from));
  const diagnostics = site.diagnostics?.filter(({ file }) => sourcePaths.has(file)) ?? [];
  const tags = item.tags.map(
    (tag) => html`<a class="tag" href="${root}${FRONT_PAGE}?${String(new URLSearchParams({ tag }))}">${tag}</a>`,
  );
  return renderLayout(
    site,
    { path: page, title, description: card.description },
    html`<div class="heading"><p class="breadcrumbs"><a href="${root}${FRONT_PAGE}?type=${item.type}">${item.type}s</a> / ${item.id}</p>
<h1>${title}</h1>
<p class="badges">${renderBadges(card)}${tags}<span class="shortcuts">${entry.files.length > 1 && html`<a class="button" href="#files">${formatCount(entry.files.length, 'file')}</a>`}
<a class="button" href="#install">${entry.revocationReason ? 'Why revoked' : 'Install'}</a></span></p>
${item.description && html`<p class="lead">${toPlainText(item.description)}</p>`}</div>
${renderValidationNotice(diagnostics, { isOpen: true })}
<div class="item"><div><article class="prose">${renderMarkdown(body, item.title, createLinkResolver(site, entry, main, root))}</article>
${renderTriggersSection(entry, root)}</div>
<div class="side">${renderInstallSection(site, entry)}${renderIncludeSection(entry)}${renderFilesSection(site, entry, page, main)}</div></div>`,
  );
}

/** Renders a bundled file as escaped text, sanitized markdown or a raster image, never as active content. */
export function renderFilePage(site: ItemPageContext, entry: SiteItem, file: SiteFile, bytes: Uint8Array): string {
  const root = getPathToRoot(file.page);
  return renderLayout(
    site,
    { path: file.page, title: `${file.path} · ${entry.item.id}` },
    html`<div class="heading"><p class="breadcrumbs"><a href="${root}${FRONT_PAGE}?type=skill">skills</a> / <a href="${root}${entry.page}">${entry.item.id}</a></p>
<h1>${file.path}</h1>
<p class="badges"><span class="shortcuts"><a class="button" href="#files">${formatCount(entry.files.length, 'file')}</a></span></p></div>
<div class="item"><article class="prose">${renderFileContent(file, bytes, createLinkResolver(site, entry, file.from, root))}</article>
<div class="side">${renderFilesSection(site, entry, file.page, file.from)}</div></div>`,
  );
}

function renderFileContent({ path }: SiteFile, bytes: Uint8Array, links: LinkResolver): Markup {
  const name = posix.basename(path);
  const image = links.resolveImage(name);
  if (image) return html`<img src="${image}" alt="${path}">`;
  if (bytes.length > MAX_SHOWN_BYTES || !isText(bytes))
    return html`<p class="empty">This file is too large to show, or is not text. It is installed with the skill.</p>`;
  const text = decodeText(bytes);
  const extension = name.slice(name.lastIndexOf('.') + 1).toLowerCase();
  if (extension !== 'md') return renderCodeBlock(text, extension);
  const { head, body } = splitFences(text);
  if (head === undefined) return renderMarkdown(text, '', links);
  return html`<div class="frontmatter">${renderCodeBlock(head.trim(), 'yaml')}</div>${renderMarkdown(body, '', links)}`;
}

function createLinkResolver(
  { pages, images }: ItemPageContext,
  entry: SiteItem,
  from: string,
  root: string,
): LinkResolver {
  const resolveUrl = (sitePaths: ReadonlyMap<string, string>, path: string): string | undefined => {
    const sitePath = sitePaths.get(posix.join(path.startsWith('/') ? '.' : posix.dirname(from), path));
    return sitePath && root + sitePath;
  };
  return {
    resolvePage: (path) => resolveUrl(pages, path) ?? resolveUrl(pages, `${path}/SKILL.md`),
    resolveImage: (path) => resolveUrl(images, path),
    resolveBundledFile(path) {
      if (entry.files.length === 1 || path.startsWith('/')) return undefined;
      const target = [from, entry.main]
        .map((base) => posix.join(posix.dirname(base), path))
        .find((candidate) => pages.has(candidate));
      return target && target !== from ? root + pages.get(target) : undefined;
    },
  };
}

function renderInstallSection(site: ItemPageContext, entry: SiteItem): Markup {
  const { type, depends = [] } = entry.item;
  if (entry.revocationReason)
    return html`<section aria-labelledby="install"><h2 class="label" id="install">Revoked</h2>
<p>${entry.revocationReason}</p><p>This version cannot be installed, and the next sync removes it.</p></section>`;
  const pattern = site.installPatterns.get(entry) as string;
  const artifact = site.artifacts.get(entry);
  return html`<section aria-labelledby="install"><h2 class="label" id="install">Install</h2>
<p>Only this ${type}${depends.length > 0 && ' and what it depends on'}, and no other from this registry:</p>${renderSyncCommand(site, formatIdOption('--only', pattern))}
<p>Or add it to what you already sync from here:</p>${renderSyncCommand(site, formatIdOption('--include', pattern))}
${artifact && html`<p>Or with another installer:</p>${renderSkillsCommand(artifact.name)}`}
${depends.length > 0 && html`<p>It depends on ${depends.join(', ')}.</p>`}</section>`;
}

/** Above this count, a file's page lists only itself and SKILL.md, to keep the output linear in size. */
const MAX_FILE_PAGE_LIST_LENGTH = 100;

function renderFilesSection(site: ItemPageContext, entry: SiteItem, page: string, from: string): Markup {
  const root = getPathToRoot(page);
  const listsAllFiles = page === entry.page || entry.files.length <= MAX_FILE_PAGE_LIST_LENGTH;
  const files = listsAllFiles ? entry.files : entry.files.filter((file) => [page, entry.page].includes(file.page));
  const rows = files.map(
    (file): Content =>
      html`<li><a href="${root}${file.page}"${file.page === page && html` aria-current="page"`}>${file.path}</a>
<small>${file.executable && 'executable · '}${formatBytes(file.size)}</small></li>`,
  );
  const artifact = site.artifacts.get(entry);
  return html`<section aria-labelledby="files"><h2 class="label" id="files">Files</h2><ul class="files">${rows}</ul>
<p><small>Digest: ${entry.digest}</small></p>
<p class="actions">${site.editUrl && !entry.includedFrom && html`<a class="button" href="${site.editUrl}${encodePath(from)}">Edit the source</a>`}
${artifact?.type === 'archive' && html`<a class="button" href="${root}${artifact.path}" download>Download</a>`}</p></section>`;
}
