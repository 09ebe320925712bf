import { type Diagnostic, isError, isFatal } from '../format/diagnostic.ts';
import type { BuiltItem } from '../format/item.ts';
import { checkItem } from '../lint/check-item.ts';
import { checkDuplicateIds } from '../lint/rules/duplicate-id.ts';
import { checkSkillId } from '../lint/rules/unsafe-path.ts';
import { getMarkdownBytes, type LoadedFiles } from './load-files.ts';

export interface ValidItem {
  item: BuiltItem;
  body: string;
  contents: Uint8Array[];
  /** Set for a skill. */
  frontmatterKeys?: string[];
}

/** Validates the items that share one id. `validItem` is undefined after a fatal error; other errors go in its `errors`. */
export function checkIdGroup(
  group: readonly LoadedFiles[],
  { inPlace = false } = {},
): { validItem?: ValidItem; diagnostics: Diagnostic[] } {
  const diagnostics = checkDuplicateIds(group);
  const [validItem] = group.map((loaded): ValidItem | undefined => {
    const { found, files, contents, digest, errors: loadErrors } = loaded;
    diagnostics.push(...loadErrors);
    const markdown = getMarkdownBytes(loaded);
    if (!markdown) return undefined;
    const { item, body, frontmatter, ...checked } = checkItem(found, markdown);
    diagnostics.push(...checked.diagnostics);
    if (!item || !frontmatter) return undefined;
    if (item.type === 'skill' && !inPlace) diagnostics.push(...checkSkillId(item.id, found.main));
    const omittedFiles = loaded.omissions.map(({ file, message }) => `${file} (${message})`);
    if (found.includedFrom) Object.assign(item, { includedFrom: found.includedFrom });
    return {
      item: Object.assign(item, { digest, files }, omittedFiles.length > 0 && { omittedFiles }),
      body,
      contents,
      frontmatterKeys: item.type === 'skill' ? Object.keys(frontmatter.data) : undefined,
    };
  });
  // A guard loads with an invalid regex, so that its other rules still deny. The invalid rule pauses once.
  const isGuard = validItem?.item.action !== 'advise';
  const isUnusable = diagnostics.some(
    (diagnostic) => isFatal(diagnostic) && !(isGuard && diagnostic.rule === 'bad-regex'),
  );
  if (!validItem || isUnusable) return { diagnostics };
  const errors = diagnostics.filter(isError);
  if (errors.length > 0) validItem.item.errors = errors;
  return { validItem, diagnostics };
}
