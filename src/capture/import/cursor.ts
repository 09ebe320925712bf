import { basename, sep } from 'node:path';
import { isError } from '../../format/diagnostic.ts';
import { createFoundLesson } from '../../format/layout.ts';
import { readItem } from '../../format/read-item.ts';
import { readMarkdownFile } from '../../home/read-file.ts';
import { createBadLessonError } from '../lesson-input.ts';
import { type ConvertedLesson, listAttachmentLosses, toLessonId } from './converted.ts';
import { type ImportFile, LEGACY_RULES_FILE } from './find-files.ts';

export function convertCursorRule({ file, name }: ImportFile, project: string | undefined): ConvertedLesson {
  const { item, frontmatter, body, problems } = readItem(
    createFoundLesson('rule.mdc', 'rule.mdc'),
    readMarkdownFile(file),
  );
  const error = problems.find(isError);
  if (error || !item) throw createBadLessonError(`Line ${error?.line}: ${error?.message}`, error?.remedy);
  // gptme would read `name` and `globs` as triggers.
  const { globs: _, alwaysApply: __, name: ___, ...otherKeys } = frontmatter?.data ?? {};
  const match = basename(file) === LEGACY_RULES_FILE ? { always: true } : item.match;
  const hasTrigger = Object.keys(match).length > 0;
  const rulePath = file.split(`${sep}rules${sep}`).slice(1).at(-1)?.replaceAll(sep, '/') ?? basename(file);
  const keys = {
    ...otherKeys,
    description: item.description || undefined,
    scope: project ? [project] : (otherKeys.scope as string[] | undefined),
    match: hasTrigger ? match : undefined,
    importedFrom: ['cursor', project, rulePath].filter(Boolean).join(':'),
  };
  const losses = [
    !hasTrigger &&
      'It has no glob that tells one file from another, so it can be searched and recalled but never fires',
    ...listAttachmentLosses(body),
  ];
  return { slug: toLessonId(name), keys, body, losses: losses.filter((loss) => loss !== false) };
}
