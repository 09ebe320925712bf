// Converts a rule of Claude Code, Copilot or hookify.
import { isError, isFatal } from '../../format/diagnostic.ts';
import { createFoundLesson } from '../../format/layout.ts';
import { readItem } from '../../format/read-item.ts';
import type { RuleFormat } from '../../format/rule-files/detect.ts';
import { readMarkdownFile } from '../../home/read-file.ts';
import { createBadLessonError } from '../lesson-input.ts';
import { type ConvertedLesson, listAttachmentLosses, toLessonId } from './converted.ts';
import type { ImportFile } from './find-files.ts';

/** `directory` is the one that the rule applied to, from the root of `project`. */
export function convertHostRule(
  { file, name }: ImportFile,
  format: RuleFormat,
  directory: string,
  project: string | undefined,
): ConvertedLesson {
  const found = createFoundLesson('rule.md', 'rule.md');
  const { item, frontmatter, text, body, problems } = readItem(found, readMarkdownFile(file), { format, directory });
  if (text.trim() === '') throw createBadLessonError('The file is empty');
  const error = problems.find(isFatal);
  if (error || !item) throw createBadLessonError(`Line ${error?.line}: ${error?.message}`, error?.remedy);
  // An imported guard that never denies would look enforced.
  const ruleError = item.action !== 'advise' && problems.find(isError);
  if (ruleError) throw createBadLessonError(ruleError.message);
  // gptme would read `name` and `globs` as triggers.
  const { name: title, globs, alwaysApply: _, ...otherKeys } = frontmatter?.data ?? {};
  const rulePath = directory ? `${directory}/${name}` : name;
  const keys = {
    ...(typeof title === 'string' && { title }),
    ...otherKeys,
    scope: project ? [project] : (otherKeys.scope as string[] | undefined),
    match: Object.keys(item.match).length > 0 ? item.match : undefined,
    importedFrom: [format, project, rulePath].filter(Boolean).join(':'),
  };
  const losses = [
    ...problems
      .filter((problem) => isError(problem) || problem.rule === 'conversion-loss')
      .map(({ message }) => message),
    ...(globs ? ["Its `globs` are Cursor's key, which its own tool ignores too"] : []),
    ...(format === 'hookify' && directory ? [`It applies to the whole project, and not only in ${directory}`] : []),
    ...listAttachmentLosses(body),
  ];
  return { slug: toLessonId(rulePath), keys, body, losses };
}
