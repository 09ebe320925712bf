import { parse } from 'unbash';
import { UNPARSED } from '../trigger-result.ts';
import { getChildNodes, walkSyntaxTree } from './syntax.ts';

export interface MaskedLine {
  visible: string;
  ambiguityReason?: string;
}

type Range = [from: number, to: number];

const [SYNTAX, WORD, HIDDEN] = [0, 1, 2];

/** Returns the input of a `regex` condition. A quote or a line break remains wherever text is removed. */
export function maskShellLine(line: string, hideQuoted: boolean): MaskedLine {
  const script = parse(line);
  const roles = new Uint8Array(line.length);
  const hidden: Range[] = [];
  walkSyntaxTree(script, (node) => {
    if (node.type === 'HereDocBody') hidden.push([node.pos, node.end]);
    else if (hideQuoted && /Quoted$|^LocaleString$/.test(node.type)) {
      hidden.push([node.pos + (line[node.pos] === '$' ? 2 : 1), node.end - 1]);
    } else if (node.type !== 'Script' || node.source === undefined) {
      // The offsets in a script that has its own `source` refer to that source, not to `line`.
      if (node.type === 'Word') roles.fill(WORD, node.pos, node.end);
      if (node.type === 'Script' && line[node.pos - 1] !== '`') roles.fill(SYNTAX, node.pos, node.end);
      return getChildNodes(node);
    }
    return [];
  });
  for (const [from, to] of hidden) roles.fill(HIDDEN, from, to);
  const visible = removeRanges(line, [...hidden, ...findComments(line, roles)]).trimEnd();
  return { visible, ambiguityReason: script.errors?.length ? UNPARSED : undefined };
}

/** The parser omits comments, so find each `#` that is outside a word. */
function* findComments(line: string, roles: Uint8Array): Generator<Range> {
  for (let index = line.indexOf('#'); index >= 0; index = line.indexOf('#', index + 1)) {
    if (roles[index] !== SYNTAX || !/[\s;&|()]/.test(line[index - 1] ?? ' ')) continue;
    const end = line.indexOf('\n', index);
    yield [index, end < 0 ? line.length : end];
    if (end < 0) return;
    index = end;
  }
}

function removeRanges(line: string, hidden: Range[]): string {
  let visible = '';
  let from = 0;
  for (const [start, end] of hidden.sort(([a], [b]) => a - b)) {
    visible += line.slice(from, start);
    from = Math.max(from, start, end);
  }
  return visible + line.slice(from);
}
