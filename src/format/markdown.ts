// The parts of a markdown file that need no YAML parser, so that search and hooks can use them cheaply.

export interface MarkdownParts {
  /** The opening `---`, if the file starts with one. */
  opening?: { offset: number };
  /** From the end of the opening line to the closing one; undefined if it is never closed. */
  head?: string;
  body: string;
}

/** Decodes UTF-8, removes a byte-order mark and converts line endings to LF. */
export function decodeText(bytes: Uint8Array): string {
  const text = new TextDecoder().decode(bytes);
  // `includes` is several times faster than a regex that finds nothing.
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}

export function splitFences(text: string): MarkdownParts {
  const opening = /^(\s*)---+.*/.exec(text);
  if (!opening) return { body: text };
  const [line, leadingSpace = ''] = opening;
  const rest = text.slice(line.length);
  const closing = /\n---+[^\S\n]*\n?/.exec(rest);
  return {
    opening: { offset: leadingSpace.length },
    head: closing ? rest.slice(0, closing.index) : undefined,
    body: closing ? rest.slice(closing.index + closing[0].length) : rest,
  };
}

export function extractBody(bytes: Uint8Array): string {
  return splitFences(decodeText(bytes)).body;
}

/** Returns the first top-level heading that is not a comment in a code block. */
export function findFirstHeading(body: string): string | undefined {
  let isInCodeBlock = false;
  for (const [, heading] of body.matchAll(/^(?: {0,3}(?:```|~~~)|#[ \t\xa0]+(\S.*))/gm)) {
    if (heading === undefined) isInCodeBlock = !isInCodeBlock;
    else if (!isInCodeBlock) return heading.trim();
  }
  return undefined;
}
