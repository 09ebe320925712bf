// The one writer of items. Its output parses identically under YAML 1.1, which gptme uses.
import { Document, isScalar, visit } from 'yaml';

const FLOW_WIDTH = 90;
const STYLE = { lineWidth: 0, singleQuote: true, flowCollectionPadding: false } as const;

/** Keys that are undefined are omitted. */
export function serializeItem(keys: object, body: string): string {
  return `---\n${toYaml(keys)}---\n${body.trim()}\n`;
}

export function toYaml(value: unknown, { inline = false } = {}): string {
  const document = new Document(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every(isScalar) && JSON.stringify(list).length <= FLOW_WIDTH;
    },
    Scalar(_, scalar) {
      // Only double quotes keep any text on one line, where a `---` of its own cannot end the frontmatter.
      if (/[\n\r]/.test(String(scalar.value))) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ ...STYLE, doubleQuotedAsJSON: true, ...(inline && { collectionStyle: 'flow' }) });
}
