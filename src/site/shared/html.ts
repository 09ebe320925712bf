// All pages are built with the `html` template tag, which escapes every value that is not a `Markup`.
export class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.reduce((text, part, index) => text + renderContent(values[index - 1]) + part));
}

function renderContent(value: Content): string {
  if (value instanceof Markup) return value.text;
  if (typeof value === 'object') return value.map(renderContent).join('');
  if (value === false || value === undefined) return '';
  return String(value).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

export function joinContent(values: readonly Content[], separator: Content): Content {
  return values.map((value, index) => [index > 0 && separator, value]);
}

/** Renders the parts of `message` that backticks delimit as code. */
export function renderCodeSpans(message: string): Content {
  return message.split('`').map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
}

export function formatCount(count: number, noun: string): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${noun}${count === 1 ? '' : 's'}`;
}
