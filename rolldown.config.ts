import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { defineConfig, type Plugin } from 'rolldown';
import { type ESTree, Visitor } from 'rolldown/utils';
import manifest from './package.json' with { type: 'json' };
import { storeBytecode } from './src/cli/bytecode.ts';
import { renameWithRetry } from './src/home/rename.ts';
import { createRuntimePlugin, RUNTIME_ID_PLACEHOLDER } from './src/hosts/project/build-runtime.ts';
import { recordOrigin } from './src/publish/init/record-origin.ts';

const precompile: Plugin = { name: 'precompile', writeBundle: () => storeBytecode('dist', renameWithRetry) };

const collectLicences: Plugin = {
  name: 'collect-licences',
  generateBundle() {
    const packages = [...this.getModuleIds()].flatMap(
      (id) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? [],
    );
    const notices = [...new Set(packages)].sort().map((dir) => {
      const { name, version, license } = JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'));
      const texts = readdirSync(dir).filter((file) => /^(licen[cs]e|notice)/i.test(file));
      return [`${name} ${version} (${license})`, ...texts.map((file) => readFileSync(join(dir, file), 'utf8'))].join(
        '\n\n',
      );
    });
    this.emitFile({ type: 'asset', fileName: 'LICENSES.txt', source: notices.join(`\n${'-'.repeat(80)}\n`) });
  },
};

// Drops two parts of gray-matter that `readMarkdown` does not use: the default engines, one of which calls `eval`, and
// the hidden properties of each file, such as the Buffer copy in `file.orig`, which cost about 4% of a build.
const trimGrayMatter: Plugin = {
  name: 'trim-gray-matter',
  transform: {
    filter: { id: /gray-matter[\\/]lib[\\/](engines|to-file)\.js$/ },
    handler: (code, id) =>
      id.endsWith('engines.js') ? 'module.exports = {};' : code.replaceAll('utils.define(', 'false && ('),
  },
};

/** Fails the build if an upgrade has changed the code that `pattern` matches. */
function createPatchPlugin(name: string, id: RegExp, pattern: RegExp, replacement: string): Plugin {
  const handler = (code: string): string => {
    if (!pattern.test(code)) throw new Error(`${name}: ${pattern} matches nothing in ${id}`);
    return code.replace(pattern, replacement);
  };
  return { name, transform: { filter: { id }, handler } };
}

// isomorphic-git parses every object id for each of a pack index's 256 fan-out counts, although the ids are sorted.
const speedUpPackIndex = createPatchPlugin(
  'speed-up-pack-index',
  /isomorphic-git[\\/]index\.c?js$/,
  /(for \(let i = 0)(; i < 256; i\+\+\) \{)\s*let count = 0;\s*for \(const hash of this\.hashes\) \{[^}]*\}/,
  '$1, count = 0$2 while (parseInt(this.hashes[count]?.slice(0, 2), 16) <= i) count++;',
);

// js-yaml's transpiled object spread defines each option by its property descriptor, a third of the time of a parse.
const speedUpYamlOptions = createPatchPlugin(
  'speed-up-yaml-options',
  /js-yaml\.esm\.min\.mjs$/,
  /(function \w+)\(e\) \{\s*for \(var t = 1; t < arguments\.length.{0,200}getOwnPropertyDescriptors.{0,300}?return e;\s*\}/s,
  '$1(target, ...sources) { return Object.assign(target, ...sources); }',
);

// The MCP SDK validates JSON Schema only for elicitation, which the server does not use. Its validator for browsers
// replaces Ajv, which would stay in the resident hook's memory.
const trimMcpSdk: Plugin = {
  name: 'trim-mcp-sdk',
  transform: {
    filter: { id: /@modelcontextprotocol[\\/]server[\\/]dist[\\/]shimsNode\.mjs$/ },
    handler: () =>
      "export { DefaultJsonSchemaValidator } from './shimsBrowser.mjs'; export { default as process } from 'node:process';",
  },
};

// V8 validates a regex literal while it parses the file, and loads the Unicode tables of each `\p{…}` to do so. The
// committed runtime has no bytecode, so it constructs such a regex only where the literal would be evaluated.
const deferUnicodeRegexes: Plugin = {
  name: 'defer-unicode-regexes',
  transform: {
    filter: { id: /\.ts$/, code: /\\p\{/i },
    handler(code) {
      let result = code;
      const literals: ESTree.RegExpLiteral[] = [];
      new Visitor({
        Literal(node) {
          if ('regex' in node && /\\p\{/i.test(node.regex.pattern)) literals.unshift(node);
        },
      }).visit(this.parse(code, { lang: 'ts' }));
      for (const { start, end, regex } of literals)
        result = `${result.slice(0, start)}new RegExp(${JSON.stringify(regex.pattern)}, '${regex.flags}')${result.slice(end)}`;
      return result;
    },
  },
};

// npm sets the executable bit only on install, so a linked checkout would lose it on each rebuild.
const makeExecutable: Plugin = { name: 'make-executable', writeBundle: () => chmodSync('dist/lessons.cjs', 0o755) };

// CommonJS starts faster than ES modules.
const output = {
  dir: 'dist',
  format: 'cjs',
  entryFileNames: '[name].cjs',
  minify: { compress: true, mangle: false },
} as const;

const copyStyles: Plugin = {
  name: 'copy-styles',
  generateBundle() {
    const stylesheets = readdirSync('src/site/styles')
      .sort()
      .map((name) => readFileSync(join('src/site/styles', name), 'utf8'));
    this.emitFile({ type: 'asset', fileName: 'style.css', source: stylesheets.join('\n') });
  },
};

// Each chunk costs two file reads and a deserialization, so modules that the hook always loads together share one. A
// group also takes its modules' static imports, except those of an earlier group.
const CHUNK_GROUPS = {
  core: /src.(library.view|home.stamp|match.index.keys)\.ts$/,
  items: /src.(library.library|format.markdown)\.ts$/,
  hook: /src.(cli.hook|hosts.adapter|transcripts.lines-backward)\.ts$/,
  match: /src.(match.match|format.regex-timeout)\.ts$/,
  settings: /src.home.settings\.ts$/,
  'match-candidates': /src.library.match-candidates\.ts$/,
  shell: /src.match.shell.(parse|mask)\.ts$/,
  'select-response': /src.hook.select-response\.ts$/,
};
// The committed runtime loads its chunks with `require`, which costs more than parsing an unused adapter. A second
// group would move the bundler's helpers to a chunk of their own, which every call would load.
const RUNTIME_CHUNK_GROUPS = { hook: /src.(cli.runtime|hosts.(claude|codex).adapter)\.ts$/ };

const createCodeSplitting = (groups: Record<string, RegExp>) => ({
  groups: Object.entries(groups).map(([name, test]) => ({ name, test })),
});

export default defineConfig([
  {
    input: {
      main: 'src/cli/main.ts',
      library: 'src/api/index.ts',
      rename: 'src/home/rename.ts',
      'segment-worker': 'src/build/segment-worker.ts',
    },
    platform: 'node',
    // isomorphic-git then inflates with Node's zlib and hashes without a promise per object, which halves a fetch.
    resolve: { mainFields: ['module', 'main'], alias: { pako: resolve('src/sources/git/inflate.ts') } },
    transform: { define: { 'crypto.subtle': 'undefined', 'import.meta.runtimeId': 'undefined' } },
    plugins: [
      trimGrayMatter,
      speedUpPackIndex,
      speedUpYamlOptions,
      trimMcpSdk,
      precompile,
      collectLicences,
      recordOrigin,
    ],
    // Each `import()` becomes a chunk, so a command loads only what it needs.
    output: {
      ...output,
      codeSplitting: createCodeSplitting(CHUNK_GROUPS),
      chunkFileNames: '[name]-[hash].cjs',
      dynamicImportInCjs: false,
      cleanDir: true,
    },
  },
  { input: { lessons: 'src/cli/launch.ts' }, platform: 'node', plugins: [makeExecutable], output },
  // `setup --project` copies this directory into a repository. Chunk names have no hash, so an upgrade replaces files.
  {
    input: { lessons: 'src/cli/runtime.ts' },
    platform: 'node',
    resolve: { mainFields: ['module', 'main'] },
    transform: { define: { 'import.meta.runtimeId': JSON.stringify(RUNTIME_ID_PLACEHOLDER) } },
    plugins: [trimGrayMatter, deferUnicodeRegexes, collectLicences, createRuntimePlugin(manifest.version)],
    output: {
      ...output,
      dir: 'dist/runtime',
      codeSplitting: createCodeSplitting(RUNTIME_CHUNK_GROUPS),
      chunkFileNames: '[name].cjs',
      minify: true,
      dynamicImportInCjs: false,
    },
  },
  {
    input: ['browse', 'try', 'match-worker', 'page', 'reload', 'usage'].map((name) => `src/site/browser/${name}.ts`),
    platform: 'browser',
    plugins: [copyStyles, collectLicences],
    output: { dir: 'dist/site', minify: true },
  },
]);
