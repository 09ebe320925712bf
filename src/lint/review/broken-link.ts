import { posix } from 'node:path';
import { unescape as decode } from 'node:querystring';
import type { Problem } from '../../format/diagnostic.ts';
import { listParentPaths } from '../../format/safe-path.ts';
import { getProseLines, type ReviewSubject, type TextFile } from './review-rule.ts';

const LINK = /\]\((?:<([^<>]{1,500})>|([^\s()<>]{1,500}))(?: "[^"]{0,200}")?\)|^ {0,3}\[[^\]^]+\]:\s+(\S+)$/g;
// A URL, an absolute path, or a template placeholder such as `url` or `{name}.md`.
const NOT_A_FILE = /^([a-z][\w+.-]*:|[/~]|www\.|path\/to\/)|[{}[\]$*…]|\.\.\.|^[^./]*$/i;

export function* checkLinks({ path, text }: TextFile, { found, hasSkill }: ReviewSubject): Iterable<Problem> {
  if (found.type !== 'skill' || !path.endsWith('.md') || !/\][(:]/.test(text)) return;
  const existingPaths = new Set(['.', ...found.files.flatMap((file) => [file.path, ...listParentPaths(file.path)])]);
  for (const [index, line] of getProseLines(text).entries()) {
    for (const [, bracketed, bare, defined] of line.matchAll(LINK)) {
      const target = decode((bracketed ?? bare ?? defined ?? '').replace(/[#?].*/, ''));
      if (NOT_A_FILE.test(target)) continue;
      // Agents resolve a link from the skill's directory, and people from the linking file.
      const resolvedPaths = [posix.dirname(path), '.'].map((directory) =>
        posix.join(directory, target).replace(`../${found.id}/`, '').replace(/\/$/, ''),
      );
      const [, sibling] = /^\.\.\/([^/]+)/.exec(resolvedPaths[0] ?? '') ?? [];
      if (resolvedPaths.some((resolvedPath) => existingPaths.has(resolvedPath || '.'))) continue;
      if (sibling && sibling !== found.id && hasSkill(sibling)) continue;
      yield {
        rule: 'broken-link',
        severity: 'warning',
        line: index + 1,
        message: sibling ? `${target} is outside the skill, so it is not installed` : `The skill has no ${target}`,
        remedy: "Put the file in the skill's directory, or correct the link.",
      };
    }
  }
}
