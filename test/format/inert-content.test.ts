import { expect, test } from 'vitest';
import { findCodeInChange } from '../../src/format/inert-content.ts';
import { renderSkill } from '../support/items.ts';

/** Returns the paths that count as code. `changedFiles` overrides `unchangedFiles`. */
function findCodePaths(changedFiles, unchangedFiles = { 'SKILL.md': renderSkill('a') }) {
  const files = Object.entries({ ...unchangedFiles, ...changedFiles }).map(([path, content]) => ({
    path,
    executable: false,
    isChanged: path in changedFiles,
    bytes: Buffer.from(content),
  }));
  return findCodeInChange('skill', files).map(({ path }) => path);
}

test.each([
  '.claude-plugin/plugin.json',
  '.Claude-Plugin/notes.md',
  '.mcp.json',
  'nested/.claude/commands/ship.md',
  'gemini-extension.json',
  'hooks/hooks.json',
  'agents/openai.yaml',
  'Commands/ship.md',
  'hook\u017f/notes.md',
  'scripts/format.py',
  'scripts/input.csv',
  'references/run.SH',
  'references/notes.md.exe',
  'assets/logo.svg',
  'assets/requirements.txt',
  'Makefile',
])('a new %s is code', (path) => {
  expect(findCodePaths({ [path]: 'text' })).toEqual([path]);
});

test.each(['references/API.MD', 'assets/logo.png', 'LICENSE.txt', 'assets/.gitkeep'])('a new %s is inert', (path) => {
  expect(findCodePaths({ [path]: 'text' })).toEqual([]);
});

const GRANT = renderSkill('a', '', 'allowed-tools: Bash');

test.each([
  ['allowed-tools', GRANT],
  ['hooks', renderSkill('a', '', 'hooks:\n  Stop: []')],
  ['an unknown key', renderSkill('a', '', 'future-feature: true')],
  ['a key in another case', renderSkill('a', '', 'Allowed-Tools: Bash')],
  ['an escaped key', renderSkill('a', '', '"\\x68ooks": {}')],
  ['a merge key', renderSkill('a', '', '<<: {allowed-tools: Bash}')],
  ['a BOM and CRLF', `\ufeff${GRANT.replaceAll('\n', '\r\n')}`],
  ['CR line endings', GRANT.replaceAll('\n', '\r')],
  ['UTF-16', Buffer.from(GRANT, 'utf16le')],
  ['leading blank lines', `\n\n${GRANT}`],
  ['indented keys', '---\n  name: a\n  allowed-tools: Bash\n---\n'],
  ['JSON frontmatter', '---\n{"name": "a", "allowed-tools": "Bash"}\n---\n'],
  ['JavaScript frontmatter', '---js\n{name: "a"}\n---\n'],
  ['an alias, which the reader rejects', '---\nname: &n a\ndescription: *n\n---\n'],
  ['a key inside a multi-line string', '---\nname: "a\nallowed-tools: Bash\n"\n---\n'],
  ['a key after an inexact closing line', '---\nname: a\n---x: 1\nallowed-tools: Bash\n---\n'],
  ['a key after a Unicode line separator', '---\nname: a\u2028allowed-tools: Bash\n---\n'],
  ['an inline command', renderSkill('a', 'Status: !`git status`')],
  ['an inline command after a placeholder', renderSkill('a', '$ARGUMENTS!`git status`')],
  ['an inline command split by a placeholder', renderSkill('a', '!$1`git status`')],
  ['a fenced command', renderSkill('a', '```!\ngit status\n```')],
])('a SKILL.md with %s is code', (_, content) => {
  expect(findCodePaths({ 'SKILL.md': content })).toEqual(['SKILL.md']);
  expect(findCodePaths({ 'nested/skill.md': content })).toEqual(['nested/skill.md']);
});

test.each([
  ['metadata', renderSkill('a', '', 'license: MIT\nmetadata:\n  owner: team\ntags:\n- git')],
  ['a BOM and CRLF', `\ufeff${renderSkill('a').replaceAll('\n', '\r\n')}`],
  ['JSON frontmatter', '---\n{"name": "a", "description": "Text"}\n---\n'],
  ['no frontmatter', '# A\n'],
  ['code examples', renderSkill('a', 'Call `println!` or `!`.\n```yaml\nhooks: {}\n```')],
])('a SKILL.md with %s is inert', (_, content) => {
  expect(findCodePaths({ 'SKILL.md': content })).toEqual([]);
});

test('an unchanged script does not count, but an unchanged grant or plugin does', () => {
  const textChange = { 'references/usage.md': 'New text' };
  expect(findCodePaths(textChange, { 'scripts/a.py': '', 'run.sh': '', 'assets/a.json': '' })).toEqual([]);
  expect(findCodePaths(textChange, { 'SKILL.md': GRANT })).toEqual(['SKILL.md']);
  expect(findCodePaths({}, { '.claude-plugin/plugin.json': '{}' })).toEqual(['.claude-plugin/plugin.json']);
});

test('the executable bit makes any file code, and a SKILL.md that was not read is not inert', () => {
  const file = { path: 'a.md', executable: true, isChanged: true };
  expect(findCodeInChange('lesson', [file])).toEqual([{ path: 'a.md', reason: 'is executable' }]);
  expect(findCodeInChange('lesson', [{ ...file, path: 'hooks/a.mdc', executable: false }])).toEqual([]);
  expect(findCodeInChange('skill', [{ path: 'SKILL.md', executable: false, isChanged: true }])).toHaveLength(1);
});
