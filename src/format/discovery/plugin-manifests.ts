// The skills that a repository's plugin and marketplace manifests publish. Manifests are untrusted input.
import { posix } from 'node:path';
import type { Diagnostic } from '../diagnostic.ts';
import { isMapping } from '../key-path.ts';
import { formatBytes, limits } from '../limits.ts';
import { getParentPath, listPathsBelow } from './paths.ts';
import type { DiscoveryInput } from './types.ts';

type JsonObject = Record<string, unknown>;

interface PluginFormat {
  marketplace: string;
  /** Relative to the plugin's directory. */
  plugin: string;
  /** Whether a `skills` field adds to the default `skills/` directory. Otherwise it replaces it. */
  extendsDefault: boolean;
}

/** Claude Code, Codex, Cursor and Copilot. The first format that publishes a skill decides. */
const PLUGIN_FORMATS: PluginFormat[] = [
  { marketplace: '.claude-plugin/marketplace.json', plugin: '.claude-plugin/plugin.json', extendsDefault: true },
  { marketplace: '.agents/plugins/marketplace.json', plugin: '.codex-plugin/plugin.json', extendsDefault: true },
  { marketplace: '.cursor-plugin/marketplace.json', plugin: '.cursor-plugin/plugin.json', extendsDefault: false },
  { marketplace: '.github/plugin/marketplace.json', plugin: '.github/plugin/plugin.json', extendsDefault: false },
];

export function isManifestPath(path: string): boolean {
  return (
    path.endsWith('.json') &&
    PLUGIN_FORMATS.some(({ marketplace, plugin }) => path === marketplace || `/${path}`.endsWith(`/${plugin}`))
  );
}

/**
 * Returns the entries of `skillDirectories` that the manifests at the root publish, in the manifests' order.
 * `skillDirectories` is sorted, and '' is the root. An invalid manifest is ignored and added to `diagnostics`.
 */
export function listManifestSkills(
  manifests: DiscoveryInput['manifests'],
  skillDirectories: readonly string[],
  diagnostics: Diagnostic[],
): string[] {
  const parsedManifests = new Map<string, JsonObject | undefined>();
  const readManifest = (path: string): JsonObject | undefined => {
    if (!parsedManifests.has(path)) parsedManifests.set(path, parseManifest(path, manifests.get(path), diagnostics));
    return parsedManifests.get(path);
  };
  for (const format of PLUGIN_FORMATS) {
    const published = listFormatSkills(format, readManifest, skillDirectories);
    if (published.length > 0) return published;
  }
  return [];
}

function listFormatSkills(
  format: PluginFormat,
  readManifest: (path: string) => JsonObject | undefined,
  skillDirectories: readonly string[],
): string[] {
  const isSkill = new Set(skillDirectories);
  const published = new Set<string>();
  const scanned = new Set<string>();
  // Hosts load `directory` or its children. With `allowNested`, deeper skills count if it has no such child.
  const scanDirectory = (directory: string, allowNested: boolean): void => {
    if (scanned.has(`${allowNested}${directory}`)) return;
    scanned.add(`${allowNested}${directory}`);
    const below = isSkill.has(directory) ? [directory] : listPathsBelow(skillDirectories, directory);
    const children = below.filter((path) => getParentPath(path) === directory);
    for (const path of children.length === 0 && (allowNested || isSkill.has(directory)) ? below : children)
      published.add(path);
  };

  for (const [root, entryPaths] of listPlugins(format, readManifest)) {
    const paths = [...resolvePaths(root, readManifest(posix.join(root, format.plugin))?.skills), ...entryPaths];
    const defaultDirectory = posix.join(root, 'skills');
    // Entries that share the marketplace's root each list their own part of `skills/`.
    const replacesDefault = format.extendsDefault ? root === '' && entryPaths.length > 0 : paths.length > 0;
    if (!replacesDefault) scanDirectory(defaultDirectory, paths.length === 0);
    for (const path of paths) scanDirectory(path, true);
    if (paths.length === 0 && isSkill.has(root) && listPathsBelow(skillDirectories, defaultDirectory).length === 0)
      published.add(root);
  }
  return [...published];
}

/** Maps the directory of each plugin in this repository to the skill paths that its marketplace entries list. */
function listPlugins(
  format: PluginFormat,
  readManifest: (path: string) => JsonObject | undefined,
): Map<string, string[]> {
  const { plugins: entries, metadata } = readManifest(format.marketplace) ?? {};
  const [pluginRoot = ''] = resolvePaths('', isMapping(metadata) ? metadata.pluginRoot : undefined);
  const plugins = new Map<string, string[]>();
  for (const { source, skills } of Array.isArray(entries) ? entries.filter(isMapping) : []) {
    // Any other object names a different repository or a package.
    const path = isMapping(source) && source.source === 'local' ? source.path : source;
    if (typeof path !== 'string') continue;
    const [root] = resolvePaths(path.startsWith('.') ? '' : pluginRoot, path);
    if (root === undefined) continue;
    const paths = plugins.get(root) ?? [];
    for (const skillPath of resolvePaths(root, skills)) paths.push(skillPath);
    plugins.set(root, paths);
  }
  if (!plugins.has('') && readManifest(format.plugin)) plugins.set('', []);
  return plugins;
}

/** Resolves a manifest's path or list of paths against `base`, and omits those that leave the repository. */
function resolvePaths(base: string, value: unknown): string[] {
  return (Array.isArray(value) ? value : [value]).flatMap((text) => {
    if (typeof text !== 'string' || text.length > limits.pathBytes || text.startsWith('/')) return [];
    const path = posix.join(base, text.trim().replaceAll('\\', '/')).replace(/^\.\/?$|(?:^|\/)(?:SKILL\.md)?$/, '');
    return /^\.\.(?:\/|$)/.test(path) ? [] : [path];
  });
}

function parseManifest(file: string, text: string | undefined, diagnostics: Diagnostic[]): JsonObject | undefined {
  if (text === undefined) return undefined;
  let reason = `is over ${formatBytes(limits.pluginManifestBytes)}`;
  try {
    if (text.length <= limits.pluginManifestBytes) {
      const manifest: unknown = JSON.parse(text);
      if (isMapping(manifest)) return manifest;
      reason = 'is not a JSON object';
    }
  } catch {
    reason = 'is not valid JSON in UTF-8';
  }
  const message = `The manifest ${reason}, so it does not decide which skills are published`;
  const remedy = 'Correct it; hosts cannot load it either.';
  diagnostics.push({ file, line: 1, rule: 'plugin-manifest', severity: 'warning', message, text: file, remedy });
  return undefined;
}
