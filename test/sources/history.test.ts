import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readFiles } from '../support/files.ts';
import { commitFiles, execGit } from '../support/git.ts';
import { createUser } from '../support/user.ts';
import { createClient, generateIncompressibleText, serveRepository } from './fetch-helpers.ts';

const LINES = Array.from({ length: 40 }, (_, n) => generateIncompressibleText(n, 30));
const renderVersion = (n) => LINES.map((line, index) => (index <= n ? line.toLowerCase() : line)).join('\n');
const listPostRequests = (server) => server.requests.filter(({ method }) => method === 'POST');

/** Returns a response filter that hides the capabilities in `names` without changing the packet length. */
const hideCapabilities =
  (names) =>
  (body, { method }) =>
    method === 'GET'
      ? Buffer.from(
          body.toString().replace(/(?<= )[\w-]+(?= )/g, (name) => (names.includes(name) ? name.toUpperCase() : name)),
        )
      : body;

const stepArbitrary = fc.record({
  files: fc.dictionary(fc.constantFrom('a', 'b', 'd/a', 'd/e/a'), fc.option(fc.nat(5).map(renderVersion))),
  history: fc.constantFrom('extend', 'extend', 'amend', 'rewind'),
  shouldRepack: fc.boolean(),
});

test.each([[[]], [['ofs-delta']], [['thin-pack', 'no-done']], [['shallow']]])(
  'any history is fetched completely with one download per commit, from a server that lacks %j',
  async (missingCapabilities) => {
    const { url, dir, bare, push, server } = await serveRepository({ a: renderVersion(0) });
    server.alter = hideCapabilities(missingCapabilities);
    const client = createClient();
    for (const { files, history, shouldRepack } of fc.sample(stepArbitrary, {
      seed: 9,
      numRuns: Number(process.env.STEPS ?? 10),
    })) {
      if (history !== 'extend') execGit(dir, 'reset', '--hard', execGit(dir, 'rev-list', '-3', 'HEAD').slice(-40));
      if (history !== 'rewind') commitFiles(dir, files);
      push();
      if (shouldRepack) execGit(bare, 'repack', '-adfbq');
      const committed = Object.entries(readFiles(dir)).filter(([path]) => !path.startsWith('.git/'));
      expect(await client.fetchFiles(url)).toEqual(Object.fromEntries(committed));
      expect(listPostRequests(server).length).toBeLessThan(2);
      server.requests.length = 0;
    }
  },
);

test("the bundle, which inflates with Node's zlib, installs long chains of deltas and a thin update to them", async () => {
  const createLessons = (label) =>
    Object.fromEntries(LINES.map((_, n) => [`${n}.md`, `# Lesson\n${renderVersion(n)}\n${label}\n`]));
  const addLessonsPrefix = (files) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [`lessons/${path}`, text]));
  const { url, dir, bare, push, server } = await serveRepository({});
  const user = createUser();
  for (const files of [createLessons('first'), createLessons('second')]) {
    commitFiles(dir, addLessonsPrefix(files));
    push();
    execGit(bare, 'repack', '-adfq', '--depth=4095', '--window=2');
    expect(await user.lessons('sync', url)).toMatchObject({ status: 0 });
    expect(readFiles(`${user.agents}/lessons/notes`)).toEqual(files);
  }
  expect(listPostRequests(server)).toHaveLength(2);
});
