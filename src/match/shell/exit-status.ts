// A host reports one exit status for a line. This finds the commands whose success follows from a status of 0.
import { parse, type Statement, type SyntaxNode } from 'unbash';

export interface LinePart {
  source: string;
  /** False for `a` in `a | b`, `a || b`, `a; b`, `! a` and `a &`. */
  decidesStatus: boolean;
}

const MAX_NESTING_DEPTH = 32;

/** Returns the commands of `line` in source order. A loop, `if` or `case` is one part, which decides nothing. */
export function splitByExitStatus(line: string): LinePart[] {
  const hasPipefail = /\bset\s+-[^;&|\n]*pipefail/.test(line);
  const hasErrexit = /\bset\s+-(?:[a-z]*e|o\s+errexit)/.test(line);
  const splitNode = (node: SyntaxNode, decidesStatus: boolean, depth: number): LinePart[] => {
    const splitAll = (nodes: readonly SyntaxNode[], decides: (index: number) => boolean): LinePart[] =>
      nodes.flatMap((child, index) => splitNode(child, decidesStatus && decides(index), depth + 1));
    const splitStatements = (statements: readonly Statement[]): LinePart[] =>
      splitAll(statements, (index) => hasErrexit || index === statements.length - 1);
    if (depth > MAX_NESTING_DEPTH) return [];
    switch (node.type) {
      case 'Script':
        return splitStatements(node.commands);
      case 'Subshell':
      case 'BraceGroup':
        return splitStatements(node.body.commands);
      case 'Statement':
        return splitAll([node.command], () => !node.background);
      case 'Redirected':
        return splitAll([node.command], () => true);
      case 'AndOr': {
        const lastOrIndex = node.operators.lastIndexOf('||');
        return splitAll(node.commands, (index) => lastOrIndex < 0 || index > lastOrIndex + 1);
      }
      case 'Pipeline': {
        const isNegated = node.prefixes.some(({ type }) => type === 'Negation');
        return splitAll(node.commands, (index) => !isNegated && (hasPipefail || index === node.commands.length - 1));
      }
      default:
        return [{ source: line.slice(node.pos, node.end), decidesStatus: decidesStatus && node.type === 'Command' }];
    }
  };
  return splitNode(parse(line), true, 0);
}
