// Renders an item's markdown as safe HTML: raw HTML is escaped, and only bundled images are loaded.

import { unescape as decode } from 'node:querystring';
import GithubSlugger from 'github-slugger';
import hljs from 'highlight.js/lib/common';
import dockerfile from 'highlight.js/lib/languages/dockerfile';
import powershell from 'highlight.js/lib/languages/powershell';
import markdownIt, { type Token } from 'markdown-it';
import { html, Markup } from './shared/html.ts';

/**
 * `path` is relative to the markdown file, or to the registry root if it starts with `/`. Returns a URL, or undefined
 * if the site has no such file.
 */
export interface LinkResolver {
  resolvePage(path: string): string | undefined;
  resolveImage(path: string): string | undefined;
  /** For a skill with several files, resolves a file name in a code span. `path` may also be relative to the skill's directory. */
  resolveBundledFile(path: string): string | undefined;
}

// Prevents a heading id from colliding with an id in the page layout.
const ANCHOR_PREFIX = 'section-';
const EXTERNAL_URL = /^(https?:\/\/|mailto:)/i;
/** Matches URLs of a build's raw files, whose content type a server may sniff. */
const RAW_CONTENT = /content[/\\]+[0-9a-f]{64}/i;

const parser = markdownIt({ html: false, linkify: true });
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.renderer.rules.fence = parser.renderer.rules.code_block = (tokens, index) => {
  const { content, info } = tokens[index] as Token;
  // Options may follow the language, as in `rust,ignore` and `js{1,3}`.
  return renderCodeBlock(content, /[\w+#-]+/.exec(parser.utils.unescapeAll(info))?.[0] ?? '').text;
};
parser.renderer.rules.table_open = () => '<div class="table" tabindex="0"><table>';
parser.renderer.rules.table_close = () => '</table></div>';

/** Omits a leading h1 equal to `title`, which the page already shows. */
export function renderMarkdown(text: string, title: string, links: LinkResolver): Markup {
  const tokens = parser.parse(text, {});
  if (tokens[0]?.tag === 'h1' && tokens[1]?.content === title) tokens.splice(0, 3);
  // GitHub's anchor names, so that links written for a forge resolve.
  const slugger = new GithubSlugger();
  for (const [index, token] of tokens.entries()) {
    if (token.tag === 'h1') token.tag = 'h2';
    if (token.type === 'heading_open')
      token.attrSet('id', ANCHOR_PREFIX + slugger.slug(getPlainText(tokens[index + 1])));
    // markdown-it aligns table columns with a style attribute, which the Content-Security-Policy forbids.
    const style = token.attrGet('style');
    if (style) token.attrs = [['class', String(style).replace('text-align:', '')]];
    if (token.children) resolveInlineLinks(token.children, links);
  }
  return new Markup(parser.renderer.render(tokens, parser.options, {}));
}

/** Returns the token's text without markup; `token.content` is the markdown source. */
function getPlainText(token: Token | undefined): string {
  return (token?.children ?? []).map((child) => (child.type === 'image' ? '' : child.content)).join('');
}

function resolveInlineLinks(tokens: Token[], links: LinkResolver): void {
  let openToken: Token | undefined;
  for (const token of tokens) {
    if (token.type === 'link_open') {
      openToken = token;
      const href = resolveHref(String(token.attrGet('href')), links);
      token.tag = href ? 'a' : 'span';
      token.attrs = href ? Object.entries({ href, rel: 'nofollow' }) : null;
    } else if (token.type === 'link_close') {
      token.tag = openToken?.tag ?? 'span';
      openToken = undefined;
    } else if (token.type === 'image') {
      Object.assign(token, { type: 'html_inline', content: renderImage(token, links, openToken !== undefined).text });
    } else if (token.type === 'code_inline' && !openToken) {
      const href = links.resolveBundledFile(token.content);
      const content = href && html`<a href="${href}"><code>${token.content}</code></a>`.text;
      if (content) Object.assign(token, { type: 'html_inline', content });
    }
  }
}

function resolveHref(target: string, links: LinkResolver): string | undefined {
  if (EXTERNAL_URL.test(target)) return RAW_CONTENT.test(decode(target)) ? undefined : target;
  const path = getTargetPath(target);
  const fragment = decode(target.split('#')[1] ?? '').toLowerCase();
  const page = path && links.resolvePage(path);
  return page === undefined ? undefined : page + (fragment ? `#${ANCHOR_PREFIX}${encodeURIComponent(fragment)}` : '');
}

/** Strips the fragment and forge query parameters such as `?raw=true`. */
const getTargetPath = (target: string): string => decode(target.replace(/[?#].*/, ''));

function renderImage(token: Token, links: LinkResolver, isInLink: boolean): Markup {
  const target = String(token.attrGet('src'));
  const bundledUrl = links.resolveImage(getTargetPath(target));
  const alt = getPlainText(token);
  if (bundledUrl) return html`<img src="${bundledUrl}" alt="${alt || 'Image'}" loading="lazy">`;
  const label = alt ? `Image: ${alt}` : 'Image';
  const href = !isInLink && resolveHref(target, links);
  return href
    ? html`<a class="image" href="${href}" rel="nofollow">${label}</a>`
    : html`<span class="image">${label}</span>`;
}

// Some highlight.js grammars take time quadratic in the length of a line or block.
const MAX_HIGHLIGHT_LENGTH = 20_000;
const LONG_LINE = /^.{1000}/m;

hljs.registerLanguage('dockerfile', dockerfile);
hljs.registerLanguage('powershell', powershell);

export function renderCodeBlock(code: string, language: string): Markup {
  const canHighlight = code.length <= MAX_HIGHLIGHT_LENGTH && !LONG_LINE.test(code) && hljs.getLanguage(language);
  const content = canHighlight ? new Markup(hljs.highlight(code, { language }).value) : code;
  return html`<div class="copyable"><pre tabindex="0"><code>${content}</code></pre></div>`;
}
