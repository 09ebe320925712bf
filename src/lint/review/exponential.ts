import { type AST, parseRegExpLiteral, visitRegExpAST } from '@eslint-community/regexpp';
import { analyse } from 'scslre';

const ASCII = Array.from({ length: 128 }, (_, code) => String.fromCharCode((code + 32) % 128));
const SAMPLE_LENGTH = 16;

/** Returns the quantified part of `regex` that causes exponential backtracking, if one is found. */
export function findExponentialPart(regex: RegExp): string | undefined {
  const { reports } = analyse(regex, { reportTypes: { Move: false }, maxReports: 100 });
  const report = reports.find(({ exponential }) => exponential);
  if (report?.type === 'Self') return report.parentQuant.raw;
  if (report?.type === 'Trade') return report.startQuant.parent.raw;

  // scslre follows single characters through nested repeats, and does not compare alternatives.
  let part: string | undefined;
  visitRegExpAST(parseRegExpLiteral(regex), {
    onQuantifierEnter(repeat) {
      if (repeat.max > 20 && !isLast(repeat) && hasOverlap(repeat.element, regex.flags)) part ??= repeat.raw;
    },
  });
  return part;
}

/** If nothing follows `node`, no failure can cause backtracking into it. */
function isLast(node: AST.Node): boolean {
  const { parent } = node;
  if (!parent || parent.type === 'Pattern') return true;
  return (parent.type !== 'Alternative' || parent.elements.at(-1) === node) && isLast(parent);
}

/** Returns true if a sample of one alternative also matches a sequence of the others. */
function hasOverlap(group: AST.Node, flags: string): boolean {
  const alternatives = 'alternatives' in group ? (group.alternatives as AST.Alternative[]) : [];
  return alternatives.some((alternative) => {
    const others = alternatives.filter((other) => other !== alternative).map(({ raw }) => raw);
    const text = generateSample(alternative, flags);
    const matches = (source: string): boolean => new RegExp(`^(?:${source})+$`, flags).test(text);
    // Assertions and back-references depend on what is around the group.
    if (others.some((raw) => /\(\?<?[=!]|\\[bBk1-9]/.test(raw)) || !text || text.length > SAMPLE_LENGTH) return false;
    return others.length > 0 && matches(alternative.raw) && matches(others.join('|'));
  });
}

function generateSample(node: AST.Node, flags: string): string {
  switch (node.type) {
    case 'Alternative':
      return node.elements.map((element) => generateSample(element, flags)).join('');
    case 'Group':
    case 'CapturingGroup':
      return generateSample(node.alternatives[0] as AST.Alternative, flags);
    case 'Quantifier':
      return generateSample(node.element, flags).slice(0, 99).repeat(Math.min(node.min, 99));
    case 'Character':
      return String.fromCodePoint(node.value);
    case 'CharacterClass':
    case 'CharacterSet': {
      const set = new RegExp(node.raw, flags);
      return ASCII.find((char) => set.test(char)) ?? '';
    }
    default:
      return '';
  }
}
