// Decides whether a change to an item can run code or grant a permission. Content is inert only if an allow-list here
// names it, so a host feature that this file does not know counts as code. docs/sync.md states the rules.
import { readMarkdown } from './frontmatter.ts';
import type { ItemType } from './item.ts';
import { SKILL_FILE } from './layout.ts';

export interface ProposedFile {
  /** Relative to the skill's directory, or to the lessons directory. */
  path: string;
  executable: boolean;
  /** The file is new, or differs from the previous version in content or mode. */
  isChanged: boolean;
  /** Required if `isSkillDocument(path)`. A document without `bytes` is not inert. */
  bytes?: Uint8Array;
  /** The top-level keys in `bytes`, if `readMarkdown` has already parsed them without an error. */
  frontmatterKeys?: string[];
}

export interface CodeFinding {
  path: string;
  /** A predicate whose subject is `path`. It contains no text of the item's author. */
  reason: string;
}

const INERT_EXTENSION = /\.(md|markdown|rst|adoc|csv|tsv|png|jpe?g|gif|webp|ico|ttf|otf|woff2?)$/i;
/** `.txt` is inert only by name, since requirements.txt and CMakeLists.txt are build inputs. */
const INERT_NAME = /(^|\/)((licen[cs]e|copying|notice|readme|changelog|authors)(\.txt)?|\.gitkeep|\.gitignore)$/i;
const SCRIPT_EXTENSION = /\.(sh|bash|zsh|fish|ps1|bat|cmd|py|rb|pl|php|[cm]?[jt]s)$/i;
/** Hosts load plugin components from these directories, and configuration from hidden paths. */
const HOST_LOCATION =
  /^(agents|bin|commands|hooks|monitors|output-styles|policies|workflows)\/|(^|\/)\.(?!git(keep|ignore)$)/i;

const INERT_KEYS = new Set(
  [
    'name description license compatibility metadata',
    'argument-hint disable-model-invocation user-invocable when_to_use paths',
    'depends keywords match priority status tags title',
    'author authors category contributors created displayName homepage origin repo source updated version',
  ].flatMap((group) => group.split(' ')),
);

/** Claude Code substitutes these before it looks for inline commands, possibly with an empty string. */
const PLACEHOLDER = /\$(ARGUMENTS(\[\d+\])?|\d+|\{CLAUDE_\w+\})/g;
/** Matches !`command` and a fence opened with "!", but not the end of a code span or template literal such as `println!`. */
const INLINE_COMMAND = /(?<![\w`})])!`|(```|~~~)[ \t]*!/;

export function isSkillDocument(path: string): boolean {
  return `/${path}`.normalize('NFKC').toLowerCase().endsWith(`/${SKILL_FILE.toLowerCase()}`);
}

/**
 * Returns the files through which a changed item can run code or grant a permission. `files` is its whole new version.
 * A script counts only if it changed, because the agent needs the user's permission to run it. Content that a host
 * activates by itself counts even if unchanged, because it can apply to any other file, or to the absence of one.
 */
export function findCodeInChange(type: ItemType, files: readonly ProposedFile[]): CodeFinding[] {
  return files.flatMap((file) => {
    const reason =
      (type === 'skill' ? getHostActivationReason(file) : undefined) ??
      (file.isChanged ? getScriptReason(type, file) : undefined);
    return reason ? [{ path: file.path, reason }] : [];
  });
}

function isInertFileType(path: string): boolean {
  return INERT_EXTENSION.test(path) || INERT_NAME.test(path);
}

function getScriptReason(type: ItemType, { path, executable }: ProposedFile): string | undefined {
  if (executable) return 'is executable';
  if (type === 'lesson') return undefined;
  if (SCRIPT_EXTENSION.test(path) || /^scripts\//i.test(path)) return 'is a script';
  return isInertFileType(path) ? undefined : 'is not of an inert file type';
}

function getHostActivationReason({ path, bytes, frontmatterKeys }: ProposedFile): string | undefined {
  const isRootConfiguration = !path.includes('/') && !isInertFileType(path) && !SCRIPT_EXTENSION.test(path);
  // A case-insensitive file system also maps non-ASCII letters, such as U+017F, to the names that hosts look for.
  const foldedPath = path.normalize('NFKC');
  if (isRootConfiguration || HOST_LOCATION.test(foldedPath)) return 'is where hosts may load plugins or configuration';
  if (!isSkillDocument(path)) return undefined;
  return bytes ? getDocumentReason(bytes, frontmatterKeys) : 'cannot be read';
}

function parseFrontmatterKeys(bytes: Uint8Array): string[] | undefined {
  const { frontmatter } = readMarkdown(bytes);
  return frontmatter && Object.keys(frontmatter.data);
}

function getDocumentReason(bytes: Uint8Array, keys = parseFrontmatterKeys(bytes)): string | undefined {
  const text = new TextDecoder().decode(bytes);
  const lineKeys = scanFrontmatterKeys(text);
  if (!keys || !lineKeys) return 'has frontmatter that hosts may parse differently';
  if (![...keys, ...lineKeys].every((key) => INERT_KEYS.has(key)))
    return 'has a frontmatter key that is not known to be inert';
  if ([text, text.replace(PLACEHOLDER, '')].some((variant) => INLINE_COMMAND.test(variant)))
    return 'has an inline shell command';
  return undefined;
}

/**
 * Returns the top-level keys as a line-based parser sees them; hosts fall back on one where YAML parsing fails.
 * Returns undefined if parsers can disagree on where the frontmatter or one of its lines ends.
 */
function scanFrontmatterKeys(text: string): string[] | undefined {
  if (!text.trimStart().startsWith('---')) return [];
  const block = /^\s*---[ \t]*\r?(\n(?:.*?\n)??)---[^\S\n]*(?:\n|$)/s.exec(text)?.[1];
  if (block === undefined) return undefined;
  const head = block.split(/\r?\n/).slice(1, -1);
  if (head.some((line) => /^---|[\r\u0085\u2028\u2029]/.test(line))) return undefined;
  const entries = head.filter((line) => /^\s*[^\s#]/.test(line));
  const topIndent = entries[0]?.search(/\S/) ?? 0;
  return entries
    .filter((line) => line.search(/\S/) <= topIndent)
    .flatMap((line) => /^["']?([\w-]+)["']?\s*:/.exec(line.trimStart())?.[1] ?? []);
}
