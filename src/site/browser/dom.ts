import { type Content, html } from '../shared/html.ts';

export function getElement<ElementType extends HTMLElement>(id: string): ElementType {
  return document.getElementById(id) as ElementType;
}

/** Replaces the children of `target`, and restores focus to the element with the previously focused id. */
export function setContent(target: HTMLElement, content: Content): void {
  const focusedId = target.contains(document.activeElement) && document.activeElement?.id;
  target.innerHTML = html`${content}`.text;
  if (focusedId) document.getElementById(focusedId)?.focus();
}
