import { quoteShellArgument } from '../../format/shell-quote.ts';
import type { Origin } from '../origin.ts';
import { type Content, html, joinContent, type Markup } from '../shared/html.ts';

/** browser/page.ts replaces this placeholder, because the site URL is unknown at build time. */
const SITE_URL = html`<span class="site-url">URL-OF-THIS-SITE</span>`;

function renderCommand(words: Content[]): Markup {
  const spans = words.map((word) => html`<span>${word}</span>`);
  return html`<div class="copyable command"><code>${joinContent(spans, ' ')}</code></div>`;
}

export function renderSyncCommand({ source }: Origin, ...extraArguments: string[]): Markup {
  return renderCommand(['lessons sync', ...(source?.map(quoteShellArgument) ?? [SITE_URL]), ...extraArguments]);
}

export function formatIdOption(option: string, id: string): string {
  return `${option}${id.startsWith('-') ? '=' : ' '}${quoteShellArgument(id)}`;
}

export function renderSkillsCommand(name: string): Markup {
  return renderCommand(['npx skills add', SITE_URL, `--skill ${name}`]);
}
