import type { Diagnostic, Problem } from '../format/diagnostic.ts';
import type { FoundItem } from '../format/layout.ts';
import { type ReadItem, readItem } from '../format/read-item.ts';
import type { Rule } from './rule.ts';
import { checkRegexSyntax } from './rules/bad-regex.ts';
import { checkHostCompatibility } from './rules/host-compatibility.ts';
import { checkIdleRules, checkMissingTrigger } from './rules/idle-rule.ts';
import { checkLooseYaml } from './rules/loose-yaml.ts';
import { checkMisspelledKeys } from './rules/near-miss-key.ts';
import { checkSkillKeys } from './rules/skill-keys.ts';

const RULES: Rule[] = [
  checkRegexSyntax,
  checkMisspelledKeys,
  checkMissingTrigger,
  checkIdleRules,
  checkLooseYaml,
  checkSkillKeys,
];

export interface CheckedItem extends Omit<ReadItem, 'problems'> {
  diagnostics: Diagnostic[];
}

/** Reads an item's markdown file and applies every rule about its content. */
export function checkItem(found: FoundItem, bytes: Uint8Array): CheckedItem {
  const { problems: readProblems, ...read } = readItem(found, bytes);
  const { item, frontmatter, body, text } = read;
  // A lesson whose only call rule is disabled has an error already, and is not also reported as having no rule.
  const hasDisabledRule = readProblems.some(({ rule }) => rule === 'unknown-key' || rule === 'invalid-condition');
  const rules = RULES.filter((rule) => !hasDisabledRule || (rule !== checkMissingTrigger && rule !== checkIdleRules));
  // With call rules, `action: deny` is meant as a guard, which would only advise.
  const isUnknownAction = ({ rule, message }: Problem): boolean =>
    rule === 'unknown-value' && message.startsWith('Unknown `action`') && item?.match.calls !== undefined;
  const problems = mergeWrongTypes([
    ...readProblems.map((problem): Problem => (isUnknownAction(problem) ? { ...problem, severity: 'error' } : problem)),
    ...(item && frontmatter ? rules.flatMap((rule) => [...rule({ found, item, frontmatter, body })]) : []),
    ...(item && frontmatter ? checkHostCompatibility({ found, item, frontmatter, body }, bytes) : []),
  ]);
  const lines = text.split('\n', Math.max(0, ...problems.map(({ line }) => line)));
  const diagnostics = problems.map((problem): Diagnostic => {
    return { file: found.main, ...problem, text: (lines[problem.line - 1] ?? '').trim().slice(0, 200) };
  });
  return { ...read, diagnostics };
}

/** Reports all `wrong-type` warnings as one, because they usually have a single cause. */
function mergeWrongTypes(problems: Problem[]): Problem[] {
  const isMergeable = ({ rule, severity }: Problem): boolean => rule === 'wrong-type' && severity === 'warning';
  const [first, ...rest] = problems.filter(isMergeable).sort((a, b) => a.line - b.line);
  if (!first || rest.length === 0) return problems;
  const lines = [...new Set(rest.map(({ line }) => line))];
  const message = `${first.message}; a type is also wrong on line${lines.length > 1 ? 's' : ''} ${lines.join(', ')}`;
  return [...problems.filter((problem) => !isMergeable(problem)), { ...first, message }];
}
