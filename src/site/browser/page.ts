// Progressive enhancement for every page: site URL, copy buttons and the `/` shortcut.
import { quoteShellArgument } from '../../format/shell-quote.ts';
import { getElement } from './dom.ts';

const COPY_FEEDBACK_MS = 1500;

const rootUrl = new URL(document.body.dataset.root || '.', location.href);
for (const placeholder of document.querySelectorAll('.site-url'))
  placeholder.replaceWith(quoteShellArgument(rootUrl.origin + rootUrl.pathname.replace(/\/$/, '')));

for (const block of document.querySelectorAll('.copyable')) {
  const button = Object.assign(document.createElement('button'), { className: 'copy', textContent: 'Copy' });
  button.ariaLive = 'polite';
  button.addEventListener('click', async () => {
    const code = block.querySelector('code') as HTMLElement;
    try {
      await navigator.clipboard.writeText(code.textContent.trimEnd());
      button.textContent = 'Copied';
    } catch {
      // The Clipboard API is unavailable over plain http.
      getSelection()?.selectAllChildren(code);
      button.textContent = 'Selected';
    }
    setTimeout(() => button.replaceChildren('Copy'), COPY_FEEDBACK_MS);
  });
  block.append(button);
}

addEventListener('keydown', (event) => {
  const isTyping = (event.target as Element).matches('input:not([type=radio]), textarea');
  if (event.key !== '/' || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  getElement('q').focus();
  getElement<HTMLInputElement>('q').select();
});
