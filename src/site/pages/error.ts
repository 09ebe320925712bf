import { type Diagnostic, isError } from '../../format/diagnostic.ts';
import type { Failure } from '../../format/errors.ts';
import { FRONT_PAGE, getPathToRoot } from '../paths.ts';
import { type Content, formatCount, html, type Markup, renderCodeSpans } from '../shared/html.ts';
import { renderLayout, type SiteContext } from './layout.ts';

function renderDiagnostic({ file, line, severity, message, text, remedy }: Diagnostic): Markup {
  return html`<li class="panel ${severity}"><h2>${file}:${line}</h2><p>${renderCodeSpans(message)}</p>${text && html`<pre tabindex="0">${text}</pre>`}<p>${renderCodeSpans(remedy)}</p></li>`;
}

/** Renders the diagnostics that do not stop a build. */
export function renderValidationNotice(diagnostics: readonly Diagnostic[], { isOpen }: { isOpen: boolean }): Content {
  const errorCount = diagnostics.filter(isError).length;
  const counts = Object.entries({ error: errorCount, warning: diagnostics.length - errorCount }).flatMap(
    ([noun, count]) => (count > 0 ? formatCount(count, noun) : []),
  );
  return (
    diagnostics.length > 0 &&
    html`<details class="notice"${isOpen && ' open'}><summary><code>lessons validate</code> reports ${counts.join(' and ')}</summary>
<ul class="problems" tabindex="0">${diagnostics.map(renderDiagnostic)}</ul></details>`
  );
}

/** Renders the page that the preview serves for every path while the build fails. */
export function renderErrorPage(site: SiteContext, path: string, diagnostics: Diagnostic[], failure?: Failure): string {
  const title = failure ? 'The registry cannot be built' : formatCount(diagnostics.length, 'error');
  return renderLayout(
    site,
    { path, title },
    html`<div class="narrow"><div class="heading"><h1>${title}</h1><p class="lead">This page reloads when you save a fix.</p></div>
<ul class="problems">${failure && html`<li class="panel"><p>${failure.message}</p><p>${failure.hint}</p></li>`}${diagnostics.map(renderDiagnostic)}</ul></div>`,
  );
}

export function renderNotFoundPage(site: SiteContext, path: string): string {
  return renderLayout(
    site,
    { path, title: 'Not found' },
    html`<div class="heading"><h1>Not found</h1><p class="lead">The registry has no item or file at this address. It may have been
renamed or deleted. <a href="${getPathToRoot(path)}${FRONT_PAGE}">Browse the items</a>.</p></div>`,
  );
}
