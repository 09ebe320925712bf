// YAML 1.2 with no aliases and no tags, and with the line of each key.
// js-yaml's default build creates its parser state with object spread, which before Node 22 gives each state its own
// V8 hidden class and slows every property access. The `browser` build is the same code with the spread transpiled.
import {
  boolCoreTag,
  constructFromEvents,
  defineScalarTag,
  EVENT_ID,
  type Event,
  FAILSAFE_SCHEMA,
  getScalarValue,
  NOT_RESOLVED,
  nullCoreTag,
  parseEvents,
  SCALAR_STYLE,
  YAMLException,
} from 'js-yaml/browser';
import { limits } from './limits.ts';

export type KeyPath = readonly (string | number)[];

export interface YamlError {
  line: number;
  reason: string;
}

export interface StrictYaml {
  /** A number that does not round-trip, such as `1.10`, is kept as text. */
  data: unknown;
  /** Lines where a `#` with no space after it truncated a value, as in `fixes issue #12`. */
  cutByComment: number[];
  /** Returns the line of the key or list entry at `path`, or of its nearest existing ancestor. */
  lineOf(path: KeyPath): number;
}

const exactNumber = defineScalarTag('tag:yaml.org,2002:float', {
  implicit: true,
  implicitFirstChars: [...'-0123456789'],
  resolve: (source) =>
    Number.isFinite(Number(source)) && String(Number(source)) === source ? Number(source) : NOT_RESOLVED,
  identify: () => false,
});
const schema = FAILSAFE_SCHEMA.withTags(nullCoreTag, boolCoreTag, exactNumber);

export function parseStrictYaml(source: string): StrictYaml | { error: YamlError } {
  let lineEnds: number[] | undefined;
  const getLineAt = (offset: number): number => {
    lineEnds ??= Array.from(source.trimEnd().matchAll(/\n/g), ({ index }) => index);
    return lineEnds.findLastIndex((end) => end < offset) + 2;
  };
  try {
    const events = parseEvents(source, { maxDepth: limits.frontmatterDepth });
    const cutByComment: number[] = [];
    for (const event of events) {
      if (event.type === EVENT_ID.ALIAS) YAMLException.throwAt(source, event.anchorStart, 'aliases are not expanded');
      if ('tagStart' in event && event.tagStart >= 0)
        YAMLException.throwAt(source, event.tagStart, 'tags are never run');
      if (event.type !== EVENT_ID.SCALAR || event.style !== SCALAR_STYLE.PLAIN) continue;
      if (/^ #\w/.test(source.slice(event.valueEnd, event.valueEnd + 3))) cutByComment.push(getLineAt(event.valueEnd));
    }
    const [data, ...otherDocuments] = constructFromEvents(events, { source, schema });
    if (otherDocuments.length > 0)
      YAMLException.throwAt(source, source.indexOf('\n...') + 1, 'there is more after the end mark');
    let outline: Outline | undefined;
    const lineOf = (path: KeyPath): number => {
      outline ??= buildOutline(events, source);
      return getLineAt(findOffset(outline, path));
    };
    return { data, cutByComment, lineOf };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return { error: { line: getLineAt(error.mark?.position ?? 0), reason: error.reason } };
  }
}

/** The start offset of a value, or of its key if it has one, and the outlines of its children. */
interface Outline {
  offset: number;
  isMapping?: boolean;
  children?: Map<string, Outline>;
}

function findOffset(outline: Outline, path: KeyPath): number {
  let offset = 0;
  let node = outline;
  for (const step of path) {
    const found = node.children?.get(String(step));
    // A single mapping stands for a list of one, so its index has no node.
    if (!found && node.isMapping && String(step) === '0') continue;
    if (!found) break;
    offset = Math.max(offset, found.offset);
    node = found;
  }
  return offset;
}

function buildOutline(events: Event[], source: string): Outline {
  let eventIndex = 1; // The document's own event is first.
  const readNode = (): Outline => {
    const event = events[eventIndex++];
    if (event?.type === EVENT_ID.SCALAR) return { offset: event.valueStart };
    if (event?.type !== EVENT_ID.MAPPING && event?.type !== EVENT_ID.SEQUENCE) return { offset: 0 };
    const isMapping = event.type === EVENT_ID.MAPPING;
    const children = new Map<string, Outline>();
    for (let first = events[eventIndex]; first && first.type !== EVENT_ID.POP; first = events[eventIndex]) {
      const entry = readNode();
      const key = isMapping && first.type === EVENT_ID.SCALAR ? getScalarValue(source, first) : String(children.size);
      children.set(key, isMapping ? { ...readNode(), offset: entry.offset } : entry);
    }
    eventIndex++;
    return { offset: event.start, isMapping, children };
  };
  return readNode();
}
