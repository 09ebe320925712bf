// The lessons-learned plugin's triggers. For the shell it tries command patterns on the line. For a file tool, path
// patterns and command patterns must both hold, the latter over the text being written.
import type { CallRule } from '../../format/item.ts';
import { normalizeToolName } from '../../match/tools.ts';

export interface Pattern {
  source: string;
  flags?: string;
}

interface PluginTriggers {
  tools: string[];
  commands: Pattern[];
  /** Globs, or the regexes that the plugin compiled from them. */
  paths: (string | Pattern)[];
  /** One of these must match too. */
  modelPatterns: Pattern[];
  ignoreQuoted: boolean;
}

const FILE_TOOLS = ['read', 'edit', 'write'];

export function convertTriggers(triggers: PluginTriggers, losses: Set<string>): CallRule[] {
  const { commands, paths, modelPatterns } = triggers;
  const tools = [...new Set(triggers.tools.map(normalizeToolName))];
  if (commands.length + paths.length === 0) return tools.map((tool) => ({ tool }));
  if (tools.some((tool) => tool !== 'shell' && !FILE_TOOLS.includes(tool))) {
    losses.add(
      "Its patterns apply to the shell and the hosts' own file tools, and not to the other tools that it names",
    );
  }
  if (modelPatterns.length > 0)
    losses.add('Its model patterns became part of its command patterns, and are now case-sensitive');
  const modelPattern = modelPatterns.map(({ source }) => source).join('|');
  const regexes = commands.map(({ source, flags }) =>
    formatRegex(modelPattern ? `^(?=[^]*?(?:${modelPattern}))[^]*?(?:${source})` : source, flags),
  );
  const shell = tools.includes('shell')
    ? regexes.map((regex) => ({ regex, ignoreQuoted: triggers.ignoreQuoted || undefined }))
    : [];
  return [...shell, ...createFileRules(tools, regexes, triggers, losses)];
}

function createFileRules(
  tools: string[],
  regexes: string[],
  triggers: PluginTriggers,
  losses: Set<string>,
): CallRule[] {
  const hasContent = regexes.length > 0;
  const applicableTools = hasContent ? ['edit', 'write'] : FILE_TOOLS;
  const selectedTools = applicableTools.filter((tool) => tools.includes(tool));
  if (selectedTools.length === 0) return [];
  if (triggers.ignoreQuoted && hasContent) losses.add('In text being written, its patterns also see quoted text');
  const paths =
    triggers.paths.length > 0 ? triggers.paths.flatMap((path) => createPathRules(path, hasContent, losses)) : [{}];
  return (selectedTools.length === applicableTools.length ? [undefined] : selectedTools).flatMap((tool) =>
    paths.flatMap((path) => (hasContent ? regexes : [undefined]).map((content) => ({ tool, ...path, content }))),
  );
}

function createPathRules(path: string | Pattern, hasContent: boolean, losses: Set<string>): CallRule[] {
  const glob = typeof path === 'string' ? path : convertRegexToGlob(path.source);
  if (glob !== undefined) {
    losses.add('Its path patterns became globs, which are case-sensitive and match whole names');
    return [{ path: glob.includes('/') && !/^[*/~]/.test(glob) ? `**/${glob}` : glob }];
  }
  const { source, flags } = path as Pattern;
  // Matches every file whose slash-prefixed path matches `source`. With `content`, `unless` would test the content too.
  if (!hasContent) return [{ path: '**', unless: [formatRegex(`^(?=/)(?!.*?(?:${source}))`, flags)] }];
  losses.add(`The path pattern ${source} cannot be converted to a glob, and was omitted`);
  return [];
}

function convertRegexToGlob(source: string): string | undefined {
  if (!/^(?:\.\*|\[\^\/\]\*|\\[./]|[\w/@-])+\$?$/.test(source)) return undefined;
  return source
    .replace(/\$$/, '')
    .replace(/\.\*|\[\^\/\]\*|\\(.)/g, (part, escaped) => escaped ?? (part === '.*' ? '**' : '*'));
}

function formatRegex(source: string, flags = ''): string {
  const supportedFlags = flags.replace(/[^ims]/g, '');
  if (supportedFlags) return `/${source}/${supportedFlags}`;
  return /^\/.+\/[ims]+$/.test(source) ? `(?:${source})` : source;
}
