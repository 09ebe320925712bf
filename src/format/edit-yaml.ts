// Splices one value into YAML text, at the offsets that the parser found.
import { isDeepStrictEqual } from 'node:util';
import { isMap, isNode, isScalar, isSeq, type Node, type Pair, type YAMLMap, type YAMLSeq } from 'yaml';
import type { KeyPath } from './lenient-yaml.ts';
import { toYaml } from './write-item.ts';

type Splice = [start: number, end: number, text: string];

export function editYaml(source: string, root: unknown, path: KeyPath, value: unknown, lineEnding: string): string {
  const [start, end, text] = new Splicer(source).computeSplice(root, path, value);
  return source.slice(0, start) + text.replace(/\r?\n/g, lineEnding) + source.slice(end);
}

const nestValue = (path: KeyPath, value: unknown): unknown =>
  path.reduceRight((inner, key) => ({ [key]: inner }), value);
const getStart = (node: unknown): number => (node as Node).range?.[0] ?? 0;
const toInlineYaml = (value: unknown): string => toYaml([value], { inline: true }).trim().slice(1, -1);

class Splicer {
  readonly #source: string;

  constructor(source: string) {
    this.#source = source;
  }

  computeSplice(node: unknown, path: KeyPath, value: unknown): Splice {
    const [key, ...rest] = path;
    if (isSeq(node)) return this.computeSplice(node.items[Number(key)], rest, value);
    if (!isMap(node)) return [this.#source.length, this.#source.length, toYaml(nestValue(path, value))];
    const pair = node.items.find((item) => isScalar(item.key) && String(item.key.value) === key);
    if (!pair) return this.#append(node, nestValue(path, value));
    if (rest.length > 0 && (isMap(pair.value) || isSeq(pair.value))) return this.computeSplice(pair.value, rest, value);
    return value === undefined ? this.#remove(node, pair) : this.#replace(node, pair, nestValue(rest, value));
  }

  #append(map: YAMLMap, entry: unknown): Splice {
    const last = map.items.at(-1);
    if (map.flow) {
      const end = last ? this.#getEnd(last.value ?? last.key) : getStart(map) + 1;
      return [end, end, (last ? ', ' : '') + JSON.stringify(entry).slice(1, -1)];
    }
    const end = this.#getNextLineStart(this.#getEnd(map));
    return [end, end, this.#indentLike(toYaml(entry), getStart(map))];
  }

  #remove(map: YAMLMap, pair: Pair): Splice {
    const [start, end] = [getStart(pair.key), this.#getEnd(pair.value)];
    if (!map.flow) return [this.#getLineStart(start), this.#getNextLineStart(end), ''];
    const index = map.items.indexOf(pair);
    const [previous, next] = [map.items[index - 1], map.items[index + 1]];
    return previous ? [this.#getEnd(previous.value), end, ''] : [start, next ? getStart(next.key) : end, ''];
  }

  #replace(map: YAMLMap, { key, value: old }: Pair, value: unknown): Splice {
    const [start, end] = [getStart(old), this.#getEnd(old)];
    if (map.flow) return [start, end, JSON.stringify(value)];
    if (isSeq(old) && Array.isArray(value) && value.length > 0) return this.#replaceList(old, value);
    if (isScalar(old) && start < end && typeof value !== 'object') return [start, end, toYaml(value).trim()];
    const entry = this.#indentLike(toYaml({ [String(key)]: value }), getStart(key));
    return [getStart(key), start < end ? end : this.#source.indexOf(':', getStart(key)) + 1, entry.trim()];
  }

  /** Entries that remain keep their source text and comments. */
  #replaceList(list: YAMLSeq, values: unknown[]): Splice {
    const oldIndexes = values.map((value) =>
      list.items.findIndex((item) => isNode(item) && isDeepStrictEqual(item.toJSON(), value)),
    );
    if (list.flow) {
      const sources = list.items.map((item) => this.#source.slice(getStart(item), this.#getEnd(item)));
      const entries = oldIndexes.map((from, to) => sources[from] ?? toInlineYaml(values[to]));
      return [getStart(list), this.#getEnd(list), `[${entries.join(', ')}]`];
    }
    const start = this.#getLineStart(getStart(list));
    const ends = list.items.map((item) => this.#getNextLineStart(this.#getEnd(item)));
    const lines = oldIndexes.map((from, to) =>
      from < 0
        ? this.#indentLike(`- ${toInlineYaml(values[to])}\n`, getStart(list))
        : this.#source.slice(ends[from - 1] ?? start, ends[from]),
    );
    return [start, ends.at(-1) ?? start, lines.join('')];
  }

  /** Returns the end offset of `node`, excluding any trailing comment or line ending. */
  #getEnd(node: unknown): number {
    const last = (isMap(node) || isSeq(node)) && !node.flow ? node.items.at(-1) : undefined;
    if (last) return this.#getEnd(isMap(node) ? (last as Pair).value : last);
    const [start = 0, end = 0] = (node as Node | null)?.range ?? [];
    return start + this.#source.slice(start, end).trimEnd().length;
  }

  #getLineStart(offset: number): number {
    return this.#source.slice(0, offset).lastIndexOf('\n') + 1;
  }

  #getNextLineStart(offset: number): number {
    return this.#source.indexOf('\n', offset) + 1;
  }

  #indentLike(text: string, offset: number): string {
    return text.replace(/^(?=.)/gm, ' '.repeat(offset - this.#getLineStart(offset)));
  }
}
