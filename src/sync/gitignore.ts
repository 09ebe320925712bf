import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreMissingFile } from '../format/errors.ts';
import { getInstallDirectory } from '../home/installed.ts';
import type { Home } from '../home/paths.ts';
import { readText, tryLstat } from '../home/read-file.ts';
import { writeAtomic } from '../home/write-file.ts';
import { listUnreadableItems } from '../library/registries/registry.ts';
import type { SyncedRef } from './report.ts';
import type { SyncState } from './resolve-sync-state.ts';

const START = '# Installed by `lessons sync`, which rewrites these lines';
const END = '# End of `lessons sync`';
const BLOCK = new RegExp(`${START}\\r?\\n(?:/[^\\n]*\\n)*${END}(?:\\r?\\n|$)`);

export const getGitignoreFile = (project: Home): string => join(project.root, '.gitignore');
export const getAttributesFile = (project: Home): string => join(project.dir, '.gitattributes');

/**
 * Maintains a block in the project's .gitignore that is identical for the whole team. A path is added when sync writes
 * it, so no file of the project is ignored, and stays while its item is selected, whatever is on this machine. Links for
 * Claude Code are listed on every machine, except for `unlinkedIds`. A vendored project ignores only those links,
 * which are not portable. Its items are listed in .gitattributes, so that no checkout converts their line endings.
 */
export function updateGitignore(project: Home, syncState: SyncState, unlinkedIds: ReadonlySet<string>): void {
  const { selections, installed, isVendored, target } = syncState;
  const file = getGitignoreFile(project);
  const vendoredItems = isVendored ? [...installed.items.values()] : [];
  const attributeLines = vendoredItems.map(
    (item) => `/${escapeGlob(getInstallDirectory(item)).replace(/\s/g, '?')}/** -text`,
  );
  writeBlock(getAttributesFile(project), [...new Set(attributeLines)].sort());
  const currentLines = BLOCK.exec(readText(file) ?? '')?.[0].split(/\r?\n/) ?? [];
  const selectedLines = new Set(
    selections.flatMap(({ registry, items }) =>
      [...items, ...listUnreadableItems(registry)].flatMap(({ type, id }) =>
        getIgnoreLines({ type, id, registry: registry.subscription.name }),
      ),
    ),
  );
  const hasAllMirrors = selections.every(({ registry }) => registry.mirror);
  const lines = new Set(currentLines.filter((line) => (hasAllMirrors ? selectedLines.has(line) : line[0] === '/')));
  for (const item of [...installed.items.values(), ...target.archived]) {
    const [directory, link] = getIgnoreLines(item);
    if (!selectedLines.has(directory)) continue;
    if (!('adopted' in item)) lines.add(directory);
    if (link && !unlinkedIds.has(item.id)) lines.add(link);
  }
  writeBlock(file, [...lines].filter((line) => !isVendored || !line.startsWith('/.agents/')).sort());
}

const escapeGlob = (path: string): string => path.replace(/[[\]]/g, '\\$&');

function getIgnoreLines(item: SyncedRef): [directory: string, ...link: string[]] {
  const directory = escapeGlob(`/.agents/${getInstallDirectory(item)}/`);
  return item.type === 'skill' ? [directory, escapeGlob(`/.claude/skills/${item.id}`)] : [directory];
}

// Git reads bytes, so the user's lines may be in any encoding. Latin-1 round-trips every byte.
function writeBlock(file: string, lines: string[]): void {
  const before = ignoreMissingFile(() => readFileSync(file, 'latin1')) ?? '';
  const eol = before.includes('\r\n') ? '\r\n' : '\n';
  const block = lines.length > 0 ? Buffer.from([START, ...lines, END, ''].join(eol)).toString('latin1') : '';
  const separator = before === '' || before.endsWith('\n') || !block ? '' : eol;
  const after = BLOCK.test(before) ? before.replace(BLOCK, () => block) : before + separator + block;
  if (after.replaceAll('\r', '') === before.replaceAll('\r', '')) return;
  if (after === '' && tryLstat(file)?.isFile()) rmSync(file);
  else writeAtomic(file, Buffer.from(after, 'latin1'));
}
