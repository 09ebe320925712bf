import { forEachChild, type ParsedScript, type SyntaxNode } from 'unbash';

/** Visits nodes in source order. `visit` returns the children to enter. Iterative, because trees may be deep. */
export function walkSyntaxTree(root: SyntaxNode, visit: (node: SyntaxNode) => readonly SyntaxNode[]): void {
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    for (const child of visit(node).toReversed()) stack.push(child);
  }
}

export function getChildNodes(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => void children.push(child));
  return children;
}

/** Counts the statements that bash would run: it runs each complete line before the one with a syntax error. */
export function countValidStatements({ commands, errors = [] }: ParsedScript, source: string): number {
  if (errors.length === 0) return commands.length;
  const firstError = errors.reduce((first, { pos }) => Math.min(first, pos), Infinity);
  const startsLine = commands.findLastIndex(
    ({ pos }, index) => index > 0 && pos <= firstError && source.slice(commands[index - 1]?.end, pos).includes('\n'),
  );
  return Math.max(0, startsLine);
}
