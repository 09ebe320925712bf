import { homedir } from 'node:os';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rewriteUrl } from '../../src/sources/git/settings.ts';
import { requiresGitProgram } from '../../src/sources/http/requires-git.ts';
import { resolveRoute } from '../../src/sources/http/route.ts';
import { generateCorruptText } from '../support/corrupt.ts';
import { writeFiles } from '../support/files.ts';

const RUNS = { seed: 13, numRuns: Number(process.env.FUZZ_RUNS ?? 50) };
const ADDRESS = 'http://git.example.com/acme/kit';

test('a netrc entry selects the git executable in any layout, and only for its host', async () => {
  const separator = fc.constantFrom(' ', '\t', '\n', '\r\n', '\n\n  ');
  const hosts = fc.constantFrom('git.example.com', '"git.example.com"', 'GIT.example.com', 'git.example.com.au');
  const property = fc.asyncProperty(fc.uint8Array(), separator, hosts, async (prefix, space, host) => {
    const entry = ['', 'machine', host, 'login', 'me', 'password', 'x'].join(space);
    writeFiles(homedir(), { '.netrc': Buffer.concat([prefix, Buffer.from(entry)]) });
    expect(await requiresGitProgram({ address: ADDRESS, settings: [] })).toBe(!host.endsWith('.au'));
  });
  await fc.assert(property, RUNS);
});

test('an http.proxy of any text yields a route, or an error that omits its password', async () => {
  const property = fc.asyncProperty(generateCorruptText('http://me:s3cret@proxy.example.com:3128'), async (proxy) => {
    const result = await resolveRoute(new URL(ADDRESS), [['http.proxy', proxy]]).catch((error) => error);
    if (!(result instanceof Error)) return result.agent.destroy();
    expect(result.code).toBe('proxy');
    expect(result.message).not.toContain('s3cret');
  });
  await fc.assert(property, RUNS);
});

test('the longest insteadOf prefix applies, in any order and with any base', () => {
  const lengths = fc.uniqueArray(fc.integer({ min: 1, max: ADDRESS.length }), { minLength: 1 });
  const property = fc.property(lengths, fc.string(), (prefixLengths, base) => {
    const settings = prefixLengths.map((length) => [`url.${base}${length}:.insteadof`, ADDRESS.slice(0, length)]);
    const longest = Math.max(...prefixLengths);
    expect(rewriteUrl(settings, ADDRESS)).toBe(`${base}${longest}:${ADDRESS.slice(longest)}`);
  });
  fc.assert(property, RUNS);
});
