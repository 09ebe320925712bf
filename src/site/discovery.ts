// Publishes skills to other installers in the agentskills.io discovery format.
import { stringify } from 'yaml';
import { createTarball } from '../format/archive.ts';
import type { Diagnostic } from '../format/diagnostic.ts';
import { computeSha256 } from '../format/digest.ts';
import { type Frontmatter, readMarkdown } from '../format/frontmatter.ts';
import type { Item } from '../format/item.ts';
import { createSlug } from '../format/slug.ts';
import type { Snapshot } from '../format/snapshot.ts';
import { isArchived, type SiteItem } from './read-items.ts';

const SCHEMA = 'https://schemas.agentskills.io/discovery/0.2.0/schema.json';
const DISCOVERY_DIRECTORY = '.well-known/agent-skills/';
const MAX_NAME_LENGTH = 64;
const MAX_DESCRIPTION_LENGTH = 1024;

export const DISCOVERY_INDEX = `${DISCOVERY_DIRECTORY}index.json`;

export interface SkillArtifact {
  name: string;
  type: 'skill-md' | 'archive';
  /** Relative to the site root. */
  path: string;
}

export function planSkillArtifacts(items: readonly SiteItem[]): {
  artifacts: Map<SiteItem, SkillArtifact>;
  warnings: Diagnostic[];
} {
  const skills = items.filter((skill) => skill.item.type === 'skill' && !isArchived(skill));
  const ids = new Set(skills.map(({ item }) => item.id));
  const artifacts = new Map<SiteItem, SkillArtifact>();
  const warnings: Diagnostic[] = [];
  const usedNames = new Set<string>();
  for (const skill of skills) {
    const file = skill.files.find(({ path }) => !fitsUstarHeader(path))?.from;
    if (file) {
      const message = 'This path is too long for a tar header, so the skill is omitted from the discovery index';
      const remedy = 'Limit the file name to 100 bytes and its directory path to 155 bytes.';
      warnings.push({ file, line: 1, rule: 'long-path', severity: 'warning', message, text: '', remedy });
      continue;
    }
    const { id } = skill.item;
    const slugName = createSlug(id, MAX_NAME_LENGTH);
    const isAvailable = slugName === id || (slugName && !ids.has(slugName) && !usedNames.has(slugName));
    const name = isAvailable
      ? slugName
      : `${createSlug(id, MAX_NAME_LENGTH - 9) || 'skill'}-${computeSha256(id).slice(0, 8)}`;
    usedNames.add(name);
    // Not NAME/SKILL.md, which would be discovered as another skill in a repository that contains its own site.
    const [type, extension] =
      skill.files.length === 1 ? (['skill-md', '.md'] as const) : (['archive', '.tar.gz'] as const);
    artifacts.set(skill, { name, type, path: DISCOVERY_DIRECTORY + name + extension });
  }
  return { artifacts, warnings };
}

export async function buildSkillArtifact(
  { item, files, main }: SiteItem,
  { type, name }: SkillArtifact,
  snapshot: Snapshot,
): Promise<Uint8Array> {
  const markdown = normalizeSkillFile(await snapshot.read(main), name, item);
  if (type === 'skill-md') return markdown;
  const entries = files.map(async (file) => ({
    ...file,
    data: file.from === main ? markdown : await snapshot.read(file.from),
  }));
  return createTarball(await Promise.all(entries));
}

export async function renderDiscoveryIndex(
  artifacts: ReadonlyMap<SiteItem, SkillArtifact>,
  snapshot: Snapshot,
): Promise<string> {
  const skills = [];
  for (const [skill, artifact] of artifacts) {
    const { name, type, path } = artifact;
    const digest = `sha256:${computeSha256(await buildSkillArtifact(skill, artifact, snapshot))}`;
    skills.push({
      name,
      type,
      description: getIndexDescription(skill.item),
      url: path.slice(DISCOVERY_DIRECTORY.length),
      digest,
    });
  }
  return `${JSON.stringify({ $schema: SCHEMA, skills }, null, 2)}\n`;
}

function getIndexDescription({ description, title, id }: Item): string {
  const text = description || title || id;
  return text.length > MAX_DESCRIPTION_LENGTH
    ? `${text.slice(0, MAX_DESCRIPTION_LENGTH - 1).replace(/\p{Cs}$/u, '')}…`
    : text;
}

/** Returns `bytes` if a strict YAML installer would accept the file, else the file with its frontmatter re-serialized. */
function normalizeSkillFile(bytes: Uint8Array, publishedName: string, item: Item): Uint8Array {
  const { body, frontmatter } = readMarkdown(bytes);
  const { data, source } = frontmatter as Frontmatter;
  // `source` differs from the file if the reader repaired the YAML, the whitespace or the delimiters.
  const isUnrepaired = new TextDecoder().decode(bytes).replaceAll('\r\n', '\n').startsWith(`---${source}---`);
  // Our reader returns `1.10` as a string; other YAML parsers return a number.
  const hasStringFields = [data.name, data.description].every(
    (value) => isNonBlankString(value) && Number.isNaN(Number(value)),
  );
  if (isUnrepaired && hasStringFields) return bytes;
  const name = isNonBlankString(data.name) ? data.name : publishedName;
  const description = item.description || getIndexDescription(item);
  return Buffer.from(`---\n${stringify({ ...data, name, description }, { lineWidth: 0 })}---\n${body}`);
}

const isNonBlankString = (value: unknown): boolean => typeof value === 'string' && value.trim() !== '';

/** A longer path needs a PAX header, which `skills` 1.7.4 does not read. */
function fitsUstarHeader(path: string): boolean {
  // latin1 gives one character per byte.
  return /^(.{1,155}\/)?.{1,100}$/s.test(Buffer.from(path).toString('latin1'));
}
