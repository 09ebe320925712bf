import type { Diagnostic } from '../../format/diagnostic.ts';
import type { FoundItem } from '../../format/layout.ts';
import { findUnsupportedFiles } from '../../format/platform-paths.ts';
import { getPathError } from '../../format/safe-path.ts';
import type { Snapshot } from '../../format/snapshot.ts';

/**
 * Reports the files of `found` that cannot be installed. An error rejects the item, and a warning only omits the file.
 * A path that is invalid on only some platforms is not reported here, so that a digest is the same on all of them.
 */
export function* checkItemPaths(found: FoundItem, { files }: Pick<Snapshot, 'files'>): Iterable<Diagnostic> {
  for (const { from, path } of found.files) {
    const kind = files.get(from)?.kind;
    const pathError = getPathError(path, 'linux');
    if (!pathError && kind === 'file') continue;
    const [message, remedy] = pathError
      ? [`The path ${pathError}`, 'Rename it.']
      : [
          kind === 'symlink'
            ? 'The symlink does not resolve to a file of this source'
            : 'A submodule is never installed',
          'Put a copy of its content in its place.',
        ];
    // Git never writes a tree with such a name, so the item is not merely flawed.
    const isFatal = from === found.main || /(?:^|\/)(?:\.{0,2}|\.git)(?:\/|$)/i.test(path);
    yield { ...createDiagnostic(from, path, message, remedy), severity: isFatal ? 'error' : 'warning' };
  }
}

/** Warns of the files of `found` that sync skips on Windows, and some of them on macOS. */
export function* checkPortablePaths({ type, id, files }: FoundItem): Iterable<Diagnostic> {
  const prefix = type === 'skill' ? `${id}/` : '';
  for (const [{ from, path }, reason] of findUnsupportedFiles(files, 'win32', prefix))
    yield { ...createDiagnostic(from, path, `The path ${reason}`, 'Rename it.'), severity: 'warning' };
}

/**
 * A skill's id is its directory name. It is checked after parsing, because a root skill gets it from its frontmatter.
 */
export function* checkSkillId(id: string, file: string): Iterable<Diagnostic> {
  const pathError = id.includes('/') ? 'has a slash' : getPathError(id, 'linux');
  if (pathError) yield createDiagnostic(file, id, `The skill's directory name ${pathError}`, 'Rename it.');
}

function createDiagnostic(file: string, text: string, message: string, remedy: string): Diagnostic {
  return { file, line: 1, rule: 'unsafe-path', severity: 'error', message, text, remedy };
}
