import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { discoverItems } from '../../src/format/discovery/discover.ts';
import { limits } from '../../src/format/limits.ts';
import { findUnsupportedFiles } from '../../src/format/platform-paths.ts';
import { applyPatterns } from '../../src/library/registries/passed-over.ts';
import { renderSkill } from '../support/items.ts';

const RUNS = { seed: 15, numRuns: Number(process.env.FUZZ_RUNS ?? 200) };
const RULE = '---\nglobs: **/*.go\n---\nText.\n';
const [MARKETPLACE, PLUGIN] = ['.claude-plugin/marketplace.json', '.claude-plugin/plugin.json'];

/** A string that starts with `-> ` is a symlink, and any other value than a string is JSON. */
function createSnapshot(contents, location = 'kit') {
  const entries = Object.entries(contents).map(([path, value]) => [
    path,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  const texts = new Map(entries);
  const describeFile = (text) => ({
    kind: text.startsWith('-> ') ? 'symlink' : 'file',
    executable: false,
    version: text,
  });
  const files = new Map(entries.map(([path, text]) => [path, describeFile(text)]));
  return { commit: null, location, files, read: async (path) => Buffer.from(texts.get(path).replace(/^-> /, '')) };
}

const createSkills = (...directories) =>
  Object.fromEntries(directories.map((path) => [`${path}/SKILL.md`, renderSkill(path.split('/').at(-1), path)]));
const discover = (contents, location) => discoverItems(createSnapshot(contents, location));
const listPublished = async (contents, location) =>
  (await discover(contents, location)).published.map(({ path }) => path);
const ROOT_SKILL = { 'SKILL.md': renderSkill('tool') };

describe('the first rule that finds skills decides', () => {
  test.each([
    [['registry/skills/tests/a', 'skills/b'], ['registry/skills/tests/a']],
    [
      ['skills/.curated/a', 'skills/x/y/b', '.agents/skills/c', 'other/d'],
      ['skills/.curated/a', 'skills/x/y/b'],
    ],
    [['skills/a', 'docs/ja/skills/a', '.cursor/skills/a', 'skills/zh-CN/a'], ['skills/a']],
    [
      ['packages/p/skills/a', 'b', '.claude/skills/c'],
      ['packages/p/skills/a', 'b'],
    ],
    [
      ['.claude/skills/a', '.agents/skills/a', '.claude/skills/b', 'tools/c'],
      ['.agents/skills/a', '.claude/skills/b'],
    ],
    [
      ['a', 'group/b', 'template', 'examples/c'],
      ['a', 'group/b'],
    ],
    [['examples/a'], ['examples/a']],
    [
      ['skills/template', 'skills/test', 'skills/testing', 'skills/_template'],
      ['skills/template', 'skills/test', 'skills/testing'],
    ],
    [['a', 'tests/b', 'x/__fixtures__/c', 'evals/d', 'evaluation/e', 'templates/f', 'v0-deprecated/g'], ['a']],
    [['skills/evaluation/a', 'skills/deprecated/b'], ['skills/evaluation/a']],
    [['skills/a', 'skills/a/inner'], ['skills/a']],
  ])('%j publishes %j', async (directories, expected) => {
    expect(await listPublished(createSkills(...directories))).toEqual(expected);
  });

  test('a root skill does not hide skills/', async () => {
    expect(await listPublished({ ...ROOT_SKILL, ...createSkills('skills/a') })).toEqual(['skills/a']);
  });

  test('a root skill has its sub-skills, but no fixture skill or per-host copy', async () => {
    const { found } = await discover({
      ...ROOT_SKILL,
      ...createSkills('ship', 'test/fixtures/x', '.claude/skills/tool'),
    });
    expect(found.map(({ id, files }) => [id, files.map(({ path }) => path)])).toEqual([
      ['tool', ['SKILL.md', 'ship/SKILL.md']],
    ]);
  });

  test.each(['metadata:\n  internal: true', 'metadata: {internal: "true"}'])(
    '%j is not published',
    async (frontmatter) => {
      const contents = { ...createSkills('skills/a'), 'skills/b/SKILL.md': renderSkill('b', '', frontmatter) };
      expect(await listPublished(contents)).toEqual(['skills/a']);
      expect((await discover(contents)).passedOver).toMatchObject([{ id: 'b', reason: 'internal' }]);
    },
  );

  test('a skill in a generic directory, or in a lowercase file, has its declared name', async () => {
    const { found } = await discover({
      'skill/SKILL.md': renderSkill('"deploy"'),
      'b/skill.md': renderSkill('b'),
      'docs/skill.md': '# Page',
    });
    expect(found.map(({ id, files }) => [id, files[0].path])).toEqual([
      ['b', 'SKILL.md'],
      ['deploy', 'SKILL.md'],
    ]);
  });

  test('a duplicate id remains only in registry/', async () => {
    expect(await listPublished(createSkills('registry/skills/x/a', 'registry/skills/y/a'))).toHaveLength(2);
    expect(await listPublished(createSkills('skills/x/a', 'skills/y/a'), 'kit/registry')).toHaveLength(2);
    const { passedOver } = await discover(createSkills('skills/x/a', 'skills/y/a'));
    expect(passedOver).toMatchObject([{ path: 'skills/y/a', reason: 'duplicate', preferredPath: 'skills/x/a' }]);
  });
});

describe('manifests', () => {
  const skills = createSkills('skills/a', 'skills/b', 'skills/drafts/c', 'extra/d', 'plugins/p/skills/e', 'plugins/q');
  test.each([
    [{ [PLUGIN]: {} }, ['skills/a', 'skills/b']],
    [{ [PLUGIN]: { skills: './extra/' } }, ['skills/a', 'skills/b', 'extra/d']],
    [{ [MARKETPLACE]: { plugins: [{ source: './', skills: ['./skills/a'] }] }, [PLUGIN]: {} }, ['skills/a']],
    [
      { [MARKETPLACE]: { plugins: [{ source: './plugins/p' }, { source: './plugins/q' }] } },
      ['plugins/p/skills/e', 'plugins/q'],
    ],
    [{ [MARKETPLACE]: { metadata: { pluginRoot: './plugins' }, plugins: [{ source: 'p' }] } }, ['plugins/p/skills/e']],
    [
      { '.agents/plugins/marketplace.json': { plugins: [{ source: { source: 'local', path: './plugins/p' } }] } },
      ['plugins/p/skills/e'],
    ],
    [{ '.cursor-plugin/plugin.json': { skills: 'extra' } }, ['extra/d']],
    [
      { [MARKETPLACE]: { plugins: [{ source: { source: 'github', path: 'plugins/p' } }, { source: '../extra' }] } },
      ['skills/a', 'skills/b', 'skills/drafts/c'],
    ],
    [{ [PLUGIN]: '\ufeff{\r\n}\r\n' }, ['skills/a', 'skills/b']],
  ])('%j publishes %j', async (manifests, expected) => {
    expect(await listPublished({ ...skills, ...manifests })).toEqual(expected);
  });

  test.each([
    ['{"skills": [', 'is not valid JSON'],
    [`${'['.repeat(100_000)}${']'.repeat(100_000)}`, 'is not a JSON object'],
    [`{}${' '.repeat(limits.pluginManifestBytes)}`, 'is over 4 MiB'],
  ])('invalid manifest %# is reported and ignored', async (text, reason) => {
    const { diagnostics, published } = await discover({ ...skills, [PLUGIN]: text });
    expect(diagnostics).toMatchObject([{ file: PLUGIN, message: expect.stringContaining(reason) }]);
    expect(published).toHaveLength(3);
  });

  test('any manifests and links yield distinct items whose files are in the source', async () => {
    const name = fc.constantFrom(
      '.',
      '..',
      '',
      'skills',
      'a',
      'plugins',
      'p',
      'extra',
      '__proto__',
      'link',
      'SKILL.md',
    );
    const path = fc.array(name, { maxLength: 4 }).map((names) => names.join('/'));
    const value = fc.oneof(path, fc.array(path), fc.jsonValue({ maxDepth: 2 }));
    const entry = fc.record({
      source: fc.oneof(value, fc.record({ source: fc.constant('local'), path: value })),
      skills: value,
    });
    const marketplace = fc.record({
      metadata: fc.record({ pluginRoot: value }),
      plugins: fc.oneof(fc.array(entry), value),
    });
    const property = fc.asyncProperty(marketplace, value, path, path, async (manifest, skillPaths, first, second) => {
      const links = { 'skills/link': `-> ${first}`, 'skills/a/link': `-> ${second}` };
      const contents = { ...skills, ...links, [MARKETPLACE]: manifest, [PLUGIN]: { skills: skillPaths } };
      const { found, linkTargets } = await discover(contents);
      expect(found.length).toBeGreaterThan(0);
      expect(new Set(found.map(({ id }) => id)).size).toBe(found.length);
      for (const { from } of found.flatMap(({ files }) => files))
        expect(Object.keys(contents)).toContain(linkTargets.get(from) ?? from);
      expect((await discover(Object.fromEntries(Object.entries(contents).reverse()))).found).toEqual(found);
    });
    await fc.assert(property, RUNS);
  });
});

describe('lessons and Cursor rules', () => {
  const createRules = (...paths) => Object.fromEntries(paths.map((path) => [path, RULE]));
  test.each([
    [['registry/lessons/templates/a.md', 'lessons/b.md', 'rules/c.mdc'], ['registry/lessons/templates/a.md']],
    [['lessons/tests/a.md', 'lessons/deprecated/b.md', '.cursor/rules/c.mdc'], ['lessons/tests/a.md']],
    [['rules-mdc/go.mdc', 'rules-mdc/go.md', 'rules-v0-deprecated/go.mdc', 'docs/go.mdc'], ['rules-mdc/go.mdc']],
    [
      ['lessons/deprecated-apis/a.md', 'lessons/pytest-fixtures/b.md', 'i18n/ja/rules/c.mdc'],
      ['lessons/deprecated-apis/a.md', 'lessons/pytest-fixtures/b.md'],
    ],
    [['.cursor/rules/a.mdc', 'tests/p/.cursor/rules/b.mdc'], ['.cursor/rules/a.mdc']],
    [
      ['skills/s/SKILL.md', '.cursor/rules/a.mdc', 'tools/adapters/b.mdc', 'rules/c.mdc'],
      ['rules/c.mdc', 'skills/s'],
    ],
  ])('%j publishes %j', async (paths, expected) => {
    expect(await listPublished(createRules(...paths))).toEqual(expected);
  });

  test('a .md file with Cursor frontmatter is installed as a rule', async () => {
    const { found } = await discover({ 'rules/security/backend.md': RULE, 'rules/examples.md': '# Examples' });
    expect(found).toMatchObject([{ id: 'security/backend', files: [{ path: 'security/backend.mdc' }] }]);
  });
});

test('symlinks resolve to files of the source, and to nothing else', async () => {
  const targets = {
    file: '../../shared/x',
    directory: '../../shared',
    chain: 'directory/x',
    dangling: 'none',
    cycle: 'cycle',
    parent: '..',
    outside: '../../../shared/x',
    absolute: '/shared/x',
  };
  const links = Object.fromEntries(
    Object.entries(targets).map(([name, target]) => [`skills/a/${name}`, `-> ${target}`]),
  );
  const { linkTargets, snapshot } = await discover({ ...createSkills('skills/a'), 'shared/x': 'text', ...links });
  expect([...linkTargets.keys()].sort()).toEqual(['skills/a/chain', 'skills/a/directory/x', 'skills/a/file']);
  expect(String(await snapshot.read('skills/a/directory/x'))).toBe('text');
});

test('a file whose version is in the header cache is not read', async () => {
  const snapshot = createSnapshot({ 'skill/SKILL.md': renderSkill('a') });
  const { headerCache } = await discoverItems(snapshot);
  const { published } = await discoverItems({ ...snapshot, read: () => expect.unreachable() }, headerCache);
  expect(published).toMatchObject([{ id: 'a' }]);
});

test('files with equal versions do not share a cached header', async () => {
  const snapshot = createSnapshot(createSkills('skills/a', 'skills/b'));
  for (const file of snapshot.files.values()) file.version = 'same size and time';
  const { headerCache } = await discoverItems(snapshot);
  expect((await discoverItems(snapshot, headerCache)).published).toMatchObject([{ name: 'a' }, { name: 'b' }]);
});

test.each([
  [['*'], ['skills/x/a', 'skills/x/b']],
  [['a'], ['skills/x/a', 'skills/x/b']],
  [['skills'], ['skills/x/a', 'skills/x/b']],
  [['skills/y'], ['skills/y/a', 'skills/x/b']],
  [
    ['skills/y/a', 'skills/x/a'],
    ['skills/x/a', 'skills/x/b'],
  ],
  [['docs/ja/*'], ['docs/ja/skills/a', 'skills/x/b']],
  [['skill:c'], ['skills/x/a', 'skills/x/b', 'tests/c']],
])('the patterns %j make %j available', async (patterns, expected) => {
  const discovery = await discover(
    createSkills('skills/x/a', 'skills/x/b', 'skills/y/a', 'docs/ja/skills/a', 'tests/c'),
  );
  expect(applyPatterns(discovery, patterns).map(({ main }) => main)).toEqual(
    expected.map((path) => `${path}/SKILL.md`),
  );
});

test.each([
  ['linux', []],
  ['darwin', ['notes.md', 'skill.md']],
  ['win32', ['a:b.md', 'aux.md', 'notes.md', 'skill.md']],
])('%s cannot store %j', (platform, expected) => {
  const files = ['Notes.md', 'SKILL.md', 'a:b.md', 'aux.md', 'notes.md', 'skill.md'].map((path) => ({ path }));
  expect([...findUnsupportedFiles(files, platform, 'a/').keys()].map(({ path }) => path)).toEqual(expected);
});
