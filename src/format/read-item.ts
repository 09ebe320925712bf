// The one reader of lessons, skills and other tools' rules, for CI and for clients.
import { convertCursorTriggers } from './cursor-rule.ts';
import { isError } from './diagnostic.ts';
import { type Frontmatter, type MarkdownFile, readMarkdown } from './frontmatter.ts';
import validateCursorRule from './generated/cursor-rule.validate.cjs';
import type { Examples, LessonFrontmatter } from './generated/lesson.ts';
import validateLesson from './generated/lesson.validate.cjs';
import validateSkill from './generated/skill.validate.cjs';
import type { Item } from './item.ts';
import { type FoundItem, isCursorItem, isRootSkill } from './layout.ts';
import { findFirstHeading } from './markdown.ts';
import { normalizeLesson } from './normalize-lesson.ts';
import { type RuleOptions, readLessonMarkdown } from './rule-files/read-rule.ts';
import { validateFrontmatter } from './validate-frontmatter.ts';

export interface ReadItem extends MarkdownFile {
  /** Undefined when the frontmatter cannot be read. After any other error it has the valid keys. */
  item?: Item;
  examples?: Examples;
}

type ItemLocation = Pick<FoundItem, 'type' | 'id' | 'main' | 'sourcePath'> & { files?: readonly { path: string }[] };
type ParsedItem = Pick<ReadItem, 'item' | 'examples' | 'problems'>;

/** `main` is the file's path in its registry, whose extension distinguishes a Cursor rule from a lesson. */
export function readItem(found: ItemLocation, bytes: Uint8Array, options?: RuleOptions): ReadItem {
  const file =
    found.type === 'skill' || isCursorItem(found)
      ? readMarkdown(bytes)
      : readLessonMarkdown(bytes, { sourcePath: found.sourcePath ?? found.main, ...options });
  if (!file.frontmatter) return file;
  if (found.type === 'skill') return Object.assign(file, readSkill(found, file.frontmatter, file.body));
  const { frontmatter, problems } = normalizeLesson(file.frontmatter);
  const lesson = readLesson(found, frontmatter, file.body);
  return Object.assign(file, lesson, { frontmatter, problems: [...file.problems, ...problems, ...lesson.problems] });
}

const GUARD_ACTIONS = ['pause', 'ask', 'block'] as const;
/** The keys that decide which calls a guard denies. A wrong type in any other key must not disable it. */
const GUARD_KEYS = ['match', 'scope', 'status', 'when'];

function readLesson(found: ItemLocation, frontmatter: Frontmatter, body: string): ParsedItem {
  const { action } = frontmatter.data;
  const isGuard = typeof action === 'string' && /^\s*(pause|ask|block)\s*$/i.test(action);
  const isCriticalKey = (key: string): boolean => !isGuard || GUARD_KEYS.includes(key);
  const { keys, problems } = validateFrontmatter(frontmatter, validateLesson, isCriticalKey);
  if (isCursorItem(found)) {
    const rule = validateFrontmatter(frontmatter, validateCursorRule, (key) => key !== 'description');
    keys.match = convertCursorTriggers(rule.keys, keys.match ?? {});
    problems.push(...rule.problems.filter(isError));
  }
  return { item: createItem(found.id, keys, body), examples: keys.examples, problems };
}

// Hosts load a skill whatever its other keys hold, so only `depends` can stop one from installing.
function readSkill(found: ItemLocation, frontmatter: Frontmatter, body: string): ParsedItem {
  const { keys, problems } = validateFrontmatter(frontmatter, validateSkill, (key) => key === 'depends');
  const { description, tags, status, depends = [] } = keys;
  const name = keys.name?.trim() || found.id;
  const id = isRootSkill(found) ? name : found.id;
  const item = createItem(id, { description, tags, status }, body);
  return { item: Object.assign(item, { type: 'skill', name, depends: depends.filter(Boolean) }), problems };
}

function createItem(id: string, keys: LessonFrontmatter, body: string): Item {
  const { keywords, patterns, tools, calls, finish, errors, always } = keys.match ?? {};
  // An empty entry would match everything.
  const lists = Object.entries({ keywords, patterns, tools, calls, finish, errors })
    .map(([key, entries = []]) => [key, entries.filter((entry) => typeof entry !== 'string' || entry.trim())] as const)
    .filter(([, entries]) => entries.length > 0);
  return {
    id,
    type: 'lesson',
    title: (keys.title ?? findFirstHeading(body) ?? id).trim().slice(0, 300),
    description: keys.description?.trim() ?? '',
    tags: keys.tags?.filter(Boolean) ?? [],
    ...(keys.kind && { kind: keys.kind }),
    status: !keys.status || keys.status === 'published' ? 'active' : keys.status,
    priority: keys.priority ?? 5,
    confidence: keys.confidence ?? 1,
    action: GUARD_ACTIONS.find((action) => action === keys.action) ?? 'advise',
    scope: keys.scope?.filter(Boolean) ?? [],
    ...(keys.when && Object.keys(keys.when).length > 0 && { when: keys.when }),
    match: { ...Object.fromEntries(lists), ...(always && { always }) },
  };
}
