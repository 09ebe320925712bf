import type { Problem } from '../../format/diagnostic.ts';
import type { ReviewSubject } from './review-rule.ts';

/** `REGISTRY:ID` says that the skill is elsewhere, which only a sync can check. */
export function* checkDependencies({ item, frontmatter, hasSkill }: ReviewSubject): Iterable<Problem> {
  for (const [index, id] of (item.depends ?? []).entries()) {
    if (id.includes(':') || hasSkill(id)) continue;
    yield {
      rule: 'missing-dependency',
      severity: 'warning',
      line: frontmatter.lineOf(['depends', index]),
      message: `The registry has no skill "${id}"`,
      remedy: 'Add the skill or correct the id. Write REGISTRY:ID for a skill of another registry.',
    };
  }
}
