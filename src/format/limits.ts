const KiB = 1024;
const MiB = 1024 * KiB;

/** Input that exceeds one of these is rejected. docs/format.md lists them. */
export const limits = {
  frontmatterBytes: 64 * KiB,
  frontmatterLines: 2000,
  frontmatterDepth: 32,
  /** A lesson, rule or SKILL.md. */
  markdownBytes: 2 * MiB,
  fileBytes: 50 * MiB,
  itemBytes: 200 * MiB,
  itemFiles: 10_000,
  registryBytes: 2048 * MiB,
  registryFiles: 500_000,
  downloadBytes: 500 * MiB,
  manifestBytes: 128 * MiB,
  /** A hook's payload or an MCP message. Evaluating a call takes many times its size in memory. */
  messageBytes: 16 * MiB,
  /** The JSON of `add --stdin`: room for 65,536 characters as six-byte escapes, and for indentation. */
  lessonInputBytes: 512 * KiB,
  /** The rules of one instruction file, such as CLAUDE.md, and the size of one of them. */
  proseRules: 2000,
  proseRuleBytes: 32 * KiB,
  /** A plugin.json or marketplace.json. */
  pluginManifestBytes: 4 * MiB,
  /** The paths that symbolic links add to a source. */
  linkedFiles: 100_000,
  /** A registry's lessons.config.json. */
  registryConfigBytes: 4 * MiB,
  registryConfigDepth: 32,
  includeDepth: 5,
  /** The includes of one registry, counting nested ones each time that they are reached. */
  includes: 200,
  /** The characters of a source's URL or path. */
  sourceLength: 4096,
  /** The characters of one `command` or of one of its exceptions. */
  commandLength: 1024,
  /** The open brackets of a glob. Compiling them takes more than linear time. */
  globDepth: 32,
  pathBytes: 1024,
  pathDepth: 32,
} as const;

export function formatBytes(bytes: number): string {
  if (bytes < KiB) return `${bytes} B`;
  return bytes < MiB ? `${Math.round(bytes / KiB)} KiB` : `${Number((bytes / MiB).toFixed(1))} MiB`;
}
