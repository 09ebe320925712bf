import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isFatal } from '../../format/diagnostic.ts';
import { toFailure } from '../../format/errors.ts';
import { createFoundLesson } from '../../format/layout.ts';
import { readItem } from '../../format/read-item.ts';
import { serializeItem } from '../../format/write-item.ts';
import { withHomeWriteLock } from '../../home/homes.ts';
import { type Home, resolveRealPath, type Workspace } from '../../home/paths.ts';
import { getProjectName } from '../../home/project-names.ts';
import { readMarkdownFile, readText } from '../../home/read-file.ts';
import { readValidSettings } from '../../home/settings.ts';
import { isLongAlwaysLesson } from '../../lint/review/long-always.ts';
import { checkText, readLesson, readRawText } from '../lesson-file.ts';
import { createBadLessonError } from '../lesson-input.ts';
import { describeRedaction, redactFields } from '../redact-fields.ts';
import { withCandidatesLock } from '../review/candidate-store.ts';
import { type ConvertedLesson, toLessonId } from './converted.ts';
import { convertCursorRule } from './cursor.ts';
import { createCheckoutDestination, createHomeDestination, type Destination, listImportedIds } from './destination.ts';
import { type ImportFile, LEGACY_RULES_FILE, listImportFiles } from './find-files.ts';
import { convertHostRule } from './host-rule.ts';
import { getRuleOrigin } from './origin.ts';
import { convertPluginLesson, parsePluginEntries } from './plugin.ts';
import { type ProseFile, storeProseCandidates } from './prose-candidates.ts';
import { createImportReport, type ImportReport } from './report.ts';

export type { ImportReport };

export interface ImportSettings {
  /** A registry checkout, which receives the lessons instead of the home. */
  to?: string;
  /** Splits long `always` rules, and named markdown files in no known format, into candidates. */
  split?: boolean;
}

interface ImportContext {
  user: Home;
  destination: Destination;
  /** Lesson ids by `importedFrom`. */
  importedIds: Map<string, string>;
  /** The file from which this run imported each `importedFrom`. */
  sourceFiles: Map<string, string>;
  budgetBytes: number;
  split: boolean;
  /** The files to split into candidates. */
  proseFiles: ImportFile[];
  report: ImportReport;
}

/** Imports the files and directories at the absolute `paths`. A failed entry is reported and does not stop the others. */
export async function importPaths(
  paths: string[],
  workspace: Workspace,
  home: Home,
  { to, split = false }: ImportSettings = {},
): Promise<ImportReport> {
  const { user } = workspace;
  const destination = to ? createCheckoutDestination(to) : await createHomeDestination(workspace, home);
  const files = paths.flatMap((path) => listImportFiles(path, destination.directory));
  const report = createImportReport();
  const proseFiles: ImportFile[] = [];
  const budgetBytes = readValidSettings(workspace).injectionBudgetBytes;
  await withHomeWriteLock(workspace, home, async () => {
    const importedIds = listImportedIds(destination);
    const context = { user, destination, importedIds, sourceFiles: new Map(), budgetBytes, split, proseFiles, report };
    for (const file of files) await tryImport(report, file.file, () => importFile(file, context));
  });
  if (proseFiles.length === 0) return report;
  const target = to ? { checkout: resolveRealPath(to) } : home === user ? undefined : { project: home.root };
  await withCandidatesLock(user, async () => {
    for (const file of proseFiles)
      await tryImport(report, file.file, () =>
        storeProseCandidates({ ...readProseFile(file, user), target }, user, report),
      );
  });
  return report;
}

async function tryImport(report: ImportReport, from: string, callback: () => Promise<unknown>): Promise<void> {
  try {
    await callback();
  } catch (error) {
    report.failures.push({ from, message: toFailure(error).message });
  }
}

async function importFile(source: ImportFile, context: ImportContext): Promise<unknown> {
  const { file, format, isNamed } = source;
  const { user, destination, split, proseFiles, report } = context;
  if (format === 'plugin') return importPluginFile(file, context);
  if (format === 'prose' || (format === 'unknown' && isNamed && split)) return proseFiles.push(source);
  if (format === 'sample')
    return report.losses.push({
      from: file,
      message:
        'It is in a skill or in a fixture, template or deprecated directory, and is imported only if you name it',
    });
  if (format === 'unknown') {
    const message =
      'It has no `paths`, `applyTo`, `globs` or hookify keys, and was not imported. To make candidates of its rules, name it after --split';
    return (isNamed ? report.failures : report.losses).push({ from: file, message });
  }
  const origin = getRuleOrigin(file, basename(file) === LEGACY_RULES_FILE, user);
  const scope = destination.getScope(origin);
  const converted =
    format === 'cursor' ? convertCursorRule(source, scope) : convertHostRule(source, format, origin.directory, scope);
  const { item, body } = readLesson(serializeItem(converted.keys, converted.body));
  const isLong = item !== undefined && isLongAlwaysLesson({ ...item, id: converted.slug }, body, context.budgetBytes);
  if (isLong && split) return proseFiles.push(source);
  if (isLong)
    converted.losses.push(
      'It is `always` and exceeds `injectionBudgetBytes`, so agents receive only its first paragraph. To give each of its rules a trigger, import it again with --split and archive this lesson',
    );
  return storeLesson(converted, file, context);
}

async function importPluginFile(file: string, context: ImportContext): Promise<void> {
  const { report } = context;
  const { entries, hasSettings } = parsePluginEntries(readText(file) ?? '');
  if (hasSettings) report.losses.push({ from: file, message: 'Its settings were left out; see `lessons config`' });
  for (const [index, entry] of entries.entries())
    await tryImport(report, `${file}, entry ${index + 1}`, async () =>
      storeLesson(convertPluginLesson(entry), file, context),
    );
}

function readProseFile({ file, format }: ImportFile, user: Home): ProseFile {
  const { item, text, body, problems } = readItem(createFoundLesson('rule.md', 'rule.md'), readMarkdownFile(file));
  const error = problems.find(isFatal);
  if (!item) throw createBadLessonError(`Line ${error?.line}: ${error?.message}`, error?.remedy);
  const origin = getRuleOrigin(file, format === 'prose' || basename(file) === LEGACY_RULES_FILE, user);
  const project = origin.workspace && getProjectName(origin.workspace);
  const lineOffset = text.split('\n').length - body.split('\n').length;
  return { file, body, lineOffset, origin, scope: project ? [project] : item.scope };
}

/** Writes the redacted, validated lesson under the id of its earlier import, or else the first unused id. */
async function storeLesson(
  { slug, keys, body, losses }: ConvertedLesson,
  file: string,
  context: ImportContext,
): Promise<void> {
  const { destination, importedIds, sourceFiles, report } = context;
  // Two files of one run can have the same name, as in two packages of a repository.
  let { importedFrom } = keys;
  for (let attempt = 2; (sourceFiles.get(importedFrom) ?? file) !== file; attempt++)
    importedFrom = `${keys.importedFrom}#${attempt}`;
  sourceFiles.set(importedFrom, file);

  const { value, redactions } = await redactFields({ ...keys, body, slug: slug.split('/') });
  const { body: redactedBody, slug: segments, ...frontmatter } = value;
  const text = serializeItem({ ...frontmatter, scope: keys.scope, importedFrom }, redactedBody);
  checkText(text);
  const redactedSlug = segments.join('/') === slug ? slug : toLessonId(segments.join('/'));
  const isReserved = segments.length > 1 && destination.reservedNames.includes(segments[0] ?? '');
  const baseId = isReserved ? `imported/${redactedSlug}` : redactedSlug;
  const getPath = (id: string): string => join(destination.directory, `${id}.md`);
  let id = importedIds.get(importedFrom) ?? baseId;
  for (let attempt = 2; !importedIds.has(importedFrom) && existsSync(getPath(id)); attempt++)
    id = `${baseId}-${attempt}`;

  const path = getPath(id);
  const outcome = !existsSync(path) ? 'added' : readRawText(path) === text ? 'unchanged' : 'kept';
  if (outcome === 'added') destination.writeLesson(id, path, text);
  importedIds.set(importedFrom, id);
  report.lessons.push({ id, path, outcome });
  report.losses.push(...[...losses, ...redactions.map(describeRedaction)].map((message) => ({ from: id, message })));
}
