import { gunzipSync } from 'node:zlib';
import { parseTar } from 'nanotar';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { computeSha256 } from '../../src/format/digest.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { buildSite, NONCONFORMING_SKILLS } from './support.ts';

async function buildDiscoveryIndex(registry) {
  const { bytes, result } = await buildSite(registry);
  const read = (url) => bytes(`.well-known/agent-skills/${url}`);
  return { ...JSON.parse(read('index.json')), read, result };
}

it('lists each skill with a valid name and description, and the digest of its file', async () => {
  const { $schema, skills, read } = await buildDiscoveryIndex({
    ...NONCONFORMING_SKILLS,
    'lessons/a.md': renderLesson('A'),
  });
  expect($schema).toBe('https://schemas.agentskills.io/discovery/0.2.0/schema.json');
  expect(skills.map(({ name }) => name)).toEqual(['my-skill', 'bare', 'loose', 'plain', 'spaced', 'tools', 'wordy']);
  for (const { name, type, description, url, digest } of skills) {
    expect(description).toMatch(/^.{1,1024}$/);
    expect(digest).toBe(`sha256:${computeSha256(read(url))}`);
    expect(type).toBe(name === 'tools' ? 'archive' : 'skill-md');
  }
});

it('publishes a strict SKILL.md unchanged, and normalizes any other', async () => {
  const { read } = await buildDiscoveryIndex(NONCONFORMING_SKILLS);
  for (const name of ['plain', 'wordy'])
    expect(String(read(`${name}.md`))).toBe(NONCONFORMING_SKILLS[`skills/${name}/SKILL.md`]);
  const parseFrontmatter = (name) => parse(/^---\n(.*?)\n---/s.exec(read(`${name}.md`))[1]);
  expect(parseFrontmatter('loose')).toEqual({ name: 'loose', description: 'Use when: x' });
  expect(parseFrontmatter('spaced')).toEqual({ name: 'spaced', description: 'Works with spaced' });
  expect(parseFrontmatter('bare')).toEqual({ name: 'bare', description: 'No frontmatter' });
});

it.each([
  ['no-break spaces', '---\nname:\xa0odd\ndescription:\xa0Text\n---\nBody\n'],
  ['carriage returns alone', '---\rname: odd\rdescription: Text\r---\rBody\r'],
  ['a lone carriage return among line feeds', '---\nname: odd\rdescription: Text\n---\nBody\n'],
  ['an unindented continuation line', '---\nname: odd\ndescription: "Te\\\nxt"\n---\nBody\n'],
  ['a longer delimiter', '----\nname: odd\ndescription: Text\n----\nBody\n'],
])('normalizes a SKILL.md with %s', async (_, text) => {
  const { read } = await buildDiscoveryIndex({ 'skills/odd/SKILL.md': text });
  expect(String(read('odd.md'))).toBe('---\nname: odd\ndescription: Text\n---\nBody\n');
});

it('quotes a name that other YAML parsers would read as a number', async () => {
  const { read } = await buildDiscoveryIndex({ 'skills/007/SKILL.md': '---\nname: 007\ndescription: Text\n---\n' });
  expect(String(read('007.md'))).toBe('---\nname: "007"\ndescription: Text\n---\n');
});

it('puts SKILL.md at the root of an archive, with mtime 0', async () => {
  const { read } = await buildDiscoveryIndex(NONCONFORMING_SKILLS);
  expect(
    parseTar(new Uint8Array(gunzipSync(read('tools.tar.gz')))).find(({ name }) => name === 'SKILL.md'),
  ).toMatchObject({
    text: renderSkill('tools'),
    attrs: { mtime: 0, mode: '0000644' },
  });
});

it('keeps a valid id as the name, and assigns unique names to the other skills', async () => {
  const ids = ['A b', 'a-b', 'a_b', '日本', '中文', 'x'.repeat(70), `${'x'.repeat(70)}y`];
  const { skills, read } = await buildDiscoveryIndex(
    Object.fromEntries(ids.map((id) => [`skills/${id}/SKILL.md`, renderSkill(id)])),
  );
  expect(new Set(skills.map(({ name }) => name)).size).toBe(ids.length);
  for (const { name } of skills) expect(name).toMatch(/^(?=.{1,64}$)[a-z\d]+(-[a-z\d]+)*$/);
  expect(String(read('a-b.md'))).toBe(renderSkill('a-b'));
});

it('warns about a path that exceeds the ustar limit, and omits the skill', async () => {
  const file = `skills/a/${'x'.repeat(101)}`;
  const { skills, result } = await buildDiscoveryIndex({ 'skills/a/SKILL.md': renderSkill('a'), [file]: '' });
  expect(skills).toEqual([]);
  expect(result.diagnostics).toMatchObject([
    { rule: 'long-path', severity: 'warning', file: expect.stringContaining(file) },
  ]);
});
