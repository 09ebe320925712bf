import { homedir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import config from '../../schemas/config.schema.json';
import { getLocalDirectory, getSourceIdentity, parseSource } from '../../src/sources/source.ts';
import { createFixtureDirectory } from '../support/files.ts';

const base = createFixtureDirectory({ 'tools/kit/a': '', 'c#/a': '' });
const parse = (input, path) => parseSource(input, { base, path });

function captureParseError(input) {
  try {
    parse(input);
  } catch (error) {
    return error;
  }
}

test.each([
  ['acme/notes', { text: 'https://github.com/acme/notes', name: 'notes' }],
  ['acme/notes#feat/x', { text: 'https://github.com/acme/notes#feat/x', ref: 'feat/x' }],
  ['example.com/acme/notes', { text: 'https://example.com/acme/notes' }],
  [' git+https://Example.com:443/a/b/notes.git/ ', { text: 'https://example.com/a/b/notes.git', name: 'notes' }],
  ['https://example.com/site/manifest.json', { text: 'https://example.com/site', name: 'site' }],
  ['https://example.com:8443/', { text: 'https://example.com:8443', name: 'example.com' }],
  ['https://github.com/a/b/tree/main', { address: 'https://github.com/a/b', tree: 'main', name: 'b' }],
  ['https://github.com/a/b/blob/main/my%20pdf/SKILL.md', { tree: 'main/my pdf', name: 'my-pdf' }],
  ['https://gitlab.com/a/b/c/-/tree/feat/x/kit?ref_type=heads', { address: 'https://gitlab.com/a/b/c', name: 'kit' }],
  ['https://codeberg.org/a/b/src/branch/main/kit', { address: 'https://codeberg.org/a/b', tree: 'main/kit' }],
  ['https://bitbucket.org/a/b/src/main/kit', { address: 'https://bitbucket.org/a/b', tree: 'main/kit' }],
  ['git@example.com:acme/notes.git#v1', { kind: 'ssh', address: 'git@example.com:acme/notes.git', name: 'notes' }],
  ['https://git.example.com/a/b/tree/c.git', { address: 'https://git.example.com/a/b/tree/c.git', owner: 'tree' }],
  ['https://gitlab.com/a/b/blob/c/-/tree/main', { address: 'https://gitlab.com/a/b/blob/c', tree: 'main' }],
  ['https://example.com/docs/.well-known/agent-skills/index.json', { text: 'https://example.com/docs' }],
  ['git://example.com/acme/notes.git', { kind: 'git', name: 'notes', owner: 'acme' }],
  ['git@example.com:acme/notes', { owner: 'acme' }],
  ['work:notes', { kind: 'ssh', name: 'notes' }],
  ['ssh://git@example.com:2222/~/notes', { kind: 'ssh', name: 'notes' }],
  [`${pathToFileURL(join(base, 'my notes.git'))}#v1`, { kind: 'file', address: join(base, 'my notes.git'), ref: 'v1' }],
  ['tools/kit', { kind: 'directory', text: join(base, 'tools', 'kit'), name: 'kit' }],
  ['./tools/missing', { kind: 'directory' }],
  ['c#', { kind: 'directory', address: join(base, 'c#'), name: 'c' }],
  ['tools#v1', { kind: 'directory', address: join(base, 'tools'), ref: 'v1' }],
  ['~/notes', { text: join(homedir(), 'notes') }],
])('%s is parsed, and its text parses to an equal source from any base directory', (input, expected) => {
  const source = parse(input);
  expect(source).toMatchObject(expected);
  expect(parseSource(source.text, { base: homedir() })).toEqual(source);
  expect(getLocalDirectory(source)).toBe(source.kind === 'directory' ? source.address : undefined);
});

test.each([
  ['git://me:s3cret@example.com/a', /takes no credentials/],
  ['ftp://me:s3cret@example.com/a', /ftp:\/\/ is not supported/],
  ['https://dev.azure.com/a/b/_git/c?path=/../s3cret', /outside the source/],
  ['https://dev.azure.com/a/b/_git/c?version=GB--s3cret', /not a valid branch/],
  ['acme/notes/../s3cret', /outside the source/],
  ['https://me:s3cret@exa mple.com/a', /malformed URL/],
  ['https://me:s3cret#x@example.com/a', /malformed URL/],
  ['me:s3cret@example.com/a/b', /must start with https/],
  ['https://example.com/a?token=s3cret', /query string/],
  ['https://me:s3cret@example.com/a\nb', /control character/],
  ['https://me:s3cret@github.com/a/b/tree/main/..%2F..%2Fs3cret', /outside the source/],
  ['acme/notes#--upload-pack=s3cret', /not a valid branch/],
  ['ssh://-oProxyCommand=s3cret/a', /not a valid ssh argument/],
  ['ssh://-vs3cret@example.com/a', /not a valid ssh argument/],
  ['-oProxyCommand=s3cret:a', /not a valid ssh argument/],
  ['example.com:-s3cret', /not a valid ssh argument/],
  ['s3cret$(id)@example.com:a', /not a valid ssh argument/],
  ['file://me:s3cret@example.com/a', /malformed URL/],
  ['file://s3cret/a%2Fb', /needs an absolute path/],
])('%j is rejected, and the error does not leak the input', (input, reason) => {
  expect(input).toContain('s3cret');
  const error = captureParseError(input);
  expect(error).toMatchObject({ code: 'bad-source', message: expect.stringMatching(reason) });
  // Covers the message, hint, stack and cause.
  expect(inspect(error, { depth: null })).not.toContain('s3cret');
});

const KIT = 'https://github.com/acme/kit';
const AZURE = 'https://dev.azure.com/acme/web/_git/kit';

test.each([
  ['acme/kit/skills/a', { text: KIT, path: 'skills/a', name: 'a', owner: 'acme' }],
  ['acme/kit/skills/a/SKILL.md#v1', { text: `${KIT}#v1`, path: 'skills/a' }],
  ['acme/kit/packages/@scope/a', { text: KIT, path: 'packages/@scope/a' }],
  ['acme/kit@pdf', { text: KIT, skill: 'pdf', name: 'kit' }],
  ['acme/kit/skills@Read PDF#v1', { text: `${KIT}#v1`, path: 'skills', skill: 'Read PDF' }],
  [
    `${AZURE}?path=/skills/a&version=GBfeat%2Fx&_a=contents`,
    { text: `${AZURE}#feat/x`, path: 'skills/a', owner: 'web' },
  ],
  [`${AZURE}?version=GTv1&path=%2F`, { text: `${AZURE}#v1`, name: 'kit' }],
])('%s carries a subdirectory, skill or ref', (input, expected) => {
  expect(parse(input)).toMatchObject(expected);
});

test('a shorthand or Azure DevOps URL is rejected, or its text and path parse to the same source', () => {
  const prefix = fc.constantFrom('acme/kit', `${AZURE}?path=`, `${AZURE}?version=GB`);
  const parts = fc.array(fc.constantFrom('/', '@', '#', '.', '..', 'a', ' ', '%2F', '&', 'tree', '\\'), {
    maxLength: 8,
  });
  const property = fc.property(prefix, parts, (start, rest) => {
    const input = start + rest.join('');
    const error = captureParseError(input);
    if (error) return void expect(error.code).toBe('bad-source');
    const { skill: _skill, ...source } = parse(input);
    if (source.kind === 'http') expect(parse(source.text, source.path)).toEqual(source);
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 300) });
});

test('an empty or overlong source is rejected', () => {
  expect(captureParseError(`https://example.com/${'a'.repeat(4096)}`).message).toContain('over 4096 characters');
  expect(captureParseError('')).toMatchObject({ code: 'bad-source' });
});

test.each(['https://me:s3cret@example.com/a', 'https://s3cret@example.com/a', 'ssh://me:s3cret@example.com/a'])(
  'the secret in %s is neither serialized nor logged',
  (input) => expect(JSON.stringify(parse(input)) + inspect(parse(input))).not.toContain('s3cret'),
);

test('a subdirectory is normalized, sets the default name and cannot escape the source', () => {
  expect(parse('acme/notes', './tools\\kit/')).toMatchObject({ path: 'tools/kit', name: 'kit' });
  expect(parse('acme/notes', '.').path).toBeUndefined();
  expect(() => parse('acme/notes', 'a/../..')).toThrow(/outside/);
});

test('identity ignores the ref and a trailing .git or slash, and nothing else', () => {
  const countIdentities = (...sources) => new Set(sources.map(getSourceIdentity)).size;
  expect(countIdentities(...['a/b', 'a/b.git#v1', 'https://github.com/a/b/'].map((input) => parse(input)))).toBe(1);
  expect(countIdentities(parse('a/b'), parse('a/c'), parse('a/b', 'x'), parse('github.com/a/b/tree/main/x'))).toBe(4);
});

test('the default name is always one that lessons.json accepts', () => {
  const { pattern, maxLength } = config.properties.registries.items.properties.name;
  const property = fc.property(fc.string({ unit: 'grapheme', maxLength: 90, size: 'max' }), (text) => {
    const { name } = parse(`https://example.com/${encodeURIComponent(text)}`, text.replace(/[./\\]/g, '_'));
    expect(name).toMatch(new RegExp(pattern));
    expect(name.length).toBeLessThanOrEqual(maxLength);
  });
  fc.assert(property, { seed: 1 });
});
