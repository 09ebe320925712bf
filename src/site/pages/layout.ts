import type { Diagnostic } from '../../format/diagnostic.ts';
import type { Origin } from '../origin.ts';
import { FRONT_PAGE, getPathToRoot, LIST_PAGE } from '../paths.ts';
import { type Content, html, type Markup } from '../shared/html.ts';
import { TRY_PAGE } from '../shared/try-input.ts';
import { USAGE_PAGE } from '../shared/usage.ts';

/** Data that every page needs. Paths are relative to the site root. */
export interface SiteContext extends Origin {
  assets: string;
  hasUsagePage?: boolean;
  /** Their `file` is a registry path. */
  diagnostics?: readonly Diagnostic[];
}

interface Page {
  path: string;
  title?: string;
  description?: string;
  /** The page's own script, and the directory of the data files it fetches. */
  app?: { script: string; data: string };
}

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
  "form-action 'self'",
  "base-uri 'none'",
].join('; ');

export function renderLayout(site: SiteContext, { path, title, description, app }: Page, main: Content): string {
  const root = getPathToRoot(path);
  const assets = root + site.assets;
  const renderTab = (page: string, label: string): Markup =>
    html`<a href="${root}${page}"${page === path && html` aria-current="page"`}>${label}</a>`;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
<meta http-equiv="X-DNS-Prefetch-Control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${title && `${title} · `}${site.title}</title>
${description && html`<meta name="description" content="${description}">`}
<link rel="icon" href="${assets}icon.svg">
<link rel="stylesheet" href="${assets}style.css">
${['page', app?.script].map((name) => name && html`<script type="module" src="${assets}${name}.js"></script>`)}
</head>
<body data-root="${root}"${app && html` data-data="${app.data}"`}>
<a class="skip" href="#main">Skip to the content</a>
<header class="top"><div class="wrap">
<a class="brand" href="${root}${FRONT_PAGE}"><img src="${assets}icon.svg" alt="" width="24" height="24"><span>${site.title}</span></a>
${path !== FRONT_PAGE && renderSearchForm(root, 'Search')}
<nav aria-label="Site">${renderTab(FRONT_PAGE, 'Browse')}${renderTab(TRY_PAGE, 'Try it')}${site.hasUsagePage && renderTab(USAGE_PAGE, 'Usage')}</nav>
</div></header>
<main id="main" class="wrap">
${main}
</main>
<footer class="wrap"><a href="${root}${LIST_PAGE}">All items</a><span>Built with <code>lessons</code></span></footer>
</body>
</html>
`.text;
}

/** The stylesheet reveals this after a delay, unless the page's script has removed it. */
export const SCRIPT_FAILURE_NOTICE = html`<p class="notice requires-script" id="script-failure">The script of this page has not loaded, so typing has no effect.
If you opened the page from disk, put the site on a web server or run <code>lessons preview</code>. You can still <a href="${LIST_PAGE}">read every item</a>.</p>`;

export function renderSearchForm(root: string, placeholder: string): Markup {
  return html`<form class="search requires-script" role="search" action="${root}${FRONT_PAGE}">
<svg viewBox="0 0 20 20" aria-hidden="true"><circle cx="8.5" cy="8.5" r="5.5"/><path d="m13 13 4.5 4.5"/></svg>
<input id="q" name="q" type="search" aria-label="Search" placeholder="${placeholder}" autocomplete="off" autocapitalize="off" spellcheck="false" enterkeyhint="search">
<kbd aria-hidden="true">/</kbd></form>`;
}
