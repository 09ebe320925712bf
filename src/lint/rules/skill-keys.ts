import type { Problem } from '../../format/diagnostic.ts';
import type { Subject } from '../rule.ts';

/** Checks the agentskills.io requirements that the schema cannot express. */
export function* checkSkillKeys({ item, frontmatter }: Subject): Iterable<Problem> {
  if (item.type !== 'skill') return;
  if (item.name !== item.id) {
    yield {
      rule: 'name-mismatch',
      severity: 'warning',
      line: frontmatter.lineOf(['name']),
      message: `Some hosts list this skill as "${item.name}" and others by its directory, "${item.id}"`,
      remedy: 'Make the name and the directory the same.',
    };
  }
  // The reader coerces these types to strings, so schema validation reports only the other types.
  const { metadata } = frontmatter.data;
  for (const [key, value] of typeof metadata === 'object' ? Object.entries(metadata ?? {}) : []) {
    if (typeof value !== 'number' && typeof value !== 'boolean' && !(Array.isArray(value) && value.length === 1))
      continue;
    yield {
      rule: 'wrong-type',
      severity: 'warning',
      line: frontmatter.lineOf(['metadata', key]),
      message: `\`metadata.${key}\` needs text, not ${JSON.stringify(value).slice(0, 80)}`,
      remedy: 'Put the text in single quotes.',
    };
  }
}
