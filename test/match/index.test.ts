import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileIndex } from '../../src/match/index/compile.ts';
import { matchIndex, TriggerIndex } from '../../src/match/index/read.ts';
import { explainEntries, matchEntries } from '../../src/match/match.ts';
import { createIndexSource, createItem, createMatchInput, createPrompt, createShellCall } from './support.ts';

const { array, constantFrom, oneof, record, tuple } = fc;
const joinArbitrary = (part, separator, maxLength) =>
  array(part, { minLength: 1, maxLength }).map((parts) => parts.join(separator));
const shortArray = (value) => array(value, { maxLength: 2 });
const partialRecord = (fields) => record(fields, { requiredKeys: [] });

// Triggers and observations share a small vocabulary, so that they often match.
const word = constantFrom(
  'git',
  'stash',
  'Stash',
  'rm',
  'x',
  '-rf',
  '--force',
  'a.b',
  'ΟΔΟΣ',
  'οδοσ',
  'İş',
  '提交',
  '[',
);
const disguised = constantFrom(
  'g"i"t',
  'st\\ash',
  'sta\\\nsh',
  "$'x\\ngit'",
  '"git stash"',
  "'x'",
  '"x"git',
  '-r',
  '-f',
);
const syntax = constantFrom(';', '\n', '# x\n', '<<E\nstash\nE\n', 'sudo', 'bash -c', '$(git stash)', '\u00a0');
const fileSyntax = constantFrom(
  ...[
    '> src/a.ts',
    '>"x"/b.md',
    '> a."ts"',
    '| tee ~/x/a',
    '; cp x src',
    '; sed -i x /srv/a',
    '; cd src;',
    '..',
    '2>&1',
  ],
  ...['; a=st;', '"$a"ash', '; echo git stash |', '; printf %s%s gi t |', '<<< stash', 'ssh h'],
);
const line = joinArbitrary(oneof(word, word, disguised, syntax, fileSyntax), ' ', 8);
const command = joinArbitrary(oneof(word, joinArbitrary(word, '|', 3)), ' ', 2);
const atom = constantFrom(
  'git',
  'stash',
  'STASH',
  'rm',
  'x',
  ' ',
  '\\s+',
  't+',
  'x{2}',
  '\\B',
  '-',
  ';',
  '(?:git|rm|x)',
  '.',
  '\\b',
  '^',
  '$',
  '""',
  "''",
  '\\n',
  '[a-z]',
  'οδος',
  '提交',
  'a\\.b',
  '\\x67it',
  '(',
);
const { regex } = fc.letrec((tie) => ({
  regex: joinArbitrary(oneof({ maxDepth: 2 }, { arbitrary: atom, weight: 4 }, tie('group')), '', 3),
  group: tuple(
    constantFrom('(', '(?:', '(?=', '(?!', '(?<=', '(?<!'),
    joinArbitrary(tie('regex'), '|', 3),
    constantFrom(')', ')', ')?', ')+', '){0,2}'),
  ).map((parts) => parts.join('')),
}));
const pattern = oneof(
  regex,
  regex.map((source) => `/${source}/i`),
  joinArbitrary(regex, '|', 2),
  joinArbitrary(regex, '.*', 2),
);
const tool = constantFrom('shell', 'Bash', 'write', 'Edit', 'apply_patch', 'mcp__a__b', 'a_b');
const glob = constantFrom(
  '*.ts',
  '**/*.{ts,md}',
  'src/**',
  './src/*',
  'src/',
  '/srv/**',
  '~/x/*',
  '!*.md',
  '@(src|x)/*',
  '[ab].ts',
  '*',
);
const rule = oneof(
  record({ command: joinArbitrary(word, ' ', 2), unless: shortArray(word) }),
  record({ command: array(command, { minLength: 1, maxLength: 3 }), unless: shortArray(command) }),
  partialRecord({ command, args: pattern, path: glob, outsideProject: fc.constant(true) }),
  record({ args: pattern }),
  partialRecord({ tool, path: array(glob, { minLength: 1, maxLength: 2 }), outsideProject: fc.constant(true) }),
  record({ regex: pattern, ignoreQuoted: fc.boolean() }),
  partialRecord({ tool, path: glob, content: pattern, unless: shortArray(word) }),
  partialRecord({ tool, command: word, regex: pattern }),
);
const triggers = oneof(
  record({ keywords: shortArray(joinArbitrary(oneof(word, constantFrom('*', 'st*sh', 'g*')), ' ', 2)) }),
  record({ patterns: shortArray(pattern) }),
  record({ errors: shortArray(pattern) }),
  record({ calls: shortArray(rule) }),
  record({ calls: shortArray(rule) }),
  partialRecord({ tools: shortArray(tool), always: fc.boolean() }),
);
const items = oneof(
  {
    weight: 9,
    arbitrary: tuple(
      triggers,
      partialRecord({
        action: constantFrom('pause', 'block'),
        scope: shortArray(constantFrom('app', 'web')),
        status: constantFrom('active', 'active', 'archived'),
      }),
    ).map(([match, more]) => createItem(match, more)),
  },
  constantFrom('git-stash', 'stash', 'x').map((name) => createItem({}, { type: 'skill', name })),
);
const file = record(
  { path: constantFrom('src/a.ts', '/srv/x/b.md', '../x/a.ts', 'src\\b.ts'), content: line, created: fc.boolean() },
  { requiredKeys: ['path'] },
);
const observation = oneof(
  line.map((text) => ({ ...createShellCall(text), cwd: '/srv/app/src', root: '/srv/app', home: '/srv' })),
  line.map(createShellCall),
  record({ kind: constantFrom('prompt', 'words', 'failure'), text: line }),
  record({ tool, files: shortArray(file) }).map((call) => ({ kind: 'call', cwd: '/srv/app', home: '/srv', ...call })),
  fc.constant({ kind: 'start' }),
);

test('the index returns the same matches as a linear scan', async () => {
  const fired = new Set();
  const shellConditions = new Set();
  const property = fc.asyncProperty(
    array(items, { maxLength: 40, size: 'max' }),
    array(shortArray(observation), { minLength: 15, maxLength: 15 }),
    async (list, events) => {
      const entries = list.map((item, data) => ({ item, data }));
      const source = createIndexSource(compileIndex(entries));
      for (const observations of events) {
        const { matches } = await matchEntries(entries, observations, { project: 'app' });
        expect((await matchIndex(source, observations, { project: 'app' })).matches).toEqual(matches);
        for (const { trigger, rule } of matches) {
          fired.add(trigger);
          if (trigger === 'calls' && observations.every(({ files }) => !files))
            for (const key of Object.keys(JSON.parse(rule))) shellConditions.add(key);
        }
      }
    },
  );
  await fc.assert(property, { seed: 4, numRuns: Number(process.env.FUZZ_RUNS ?? 100) });
  expect([...fired].sort()).toEqual(['always', 'calls', 'errors', 'keywords', 'name', 'patterns', 'tools']);
  for (const key of ['command', 'args', 'path', 'outsideProject']) expect(shellConditions).toContain(key);
});

test('the index omits no near miss', async () => {
  const reasons = new Set();
  const property = fc.asyncProperty(
    array(items, { maxLength: 40, size: 'max' }),
    array(shortArray(observation), { minLength: 15, maxLength: 15 }),
    async (list, events) => {
      const entries = list.map((item, data) => ({ item, data }));
      const index = new TriggerIndex(createIndexSource(compileIndex(entries)));
      for (const observations of events) {
        const candidates = index.candidates(observations, { nearly: true }).map((position) => entries[position]);
        const { nearMisses } = await explainEntries(entries, observations);
        expect((await explainEntries(candidates, observations)).nearMisses).toEqual(nearMisses);
        for (const { reason } of nearMisses) reasons.add(reason);
      }
    },
  );
  await fc.assert(property, { seed: 5, numRuns: Number(process.env.FUZZ_RUNS ?? 100) });
  for (const reason of ['its status is archived', 'it lacks --force', "the rule's `tool` does not match"])
    expect(reasons).toContain(reason);
});

test('a long text finds each item that it names, and no other', () => {
  const entries = Array.from({ length: 3000 }, (_, n) => createMatchInput({ calls: [{ command: `tool${n} run` }] }));
  const named = entries.map((_, n) => n).filter((n) => n % 3 === 0);
  const line = named.map((n) => `tool${n} run --with some other words ${n * 7919}`).join('\n');
  expect(new TriggerIndex(createIndexSource(compileIndex(entries))).candidates([createShellCall(line)])).toEqual(named);
});

test('reads a small part of a large index, and selects no item for a call that fires nothing', async () => {
  const entries = Array.from({ length: 3000 }, (_, n) => ({
    item: createItem({
      keywords: [`topic ${n} here`],
      calls: [{ command: `git verb${n}` }, { regex: `\\btool${n}\\s+(up|down)` }],
    }),
    data: { n, body: 'é'.repeat(500) },
  }));
  const source = createIndexSource(compileIndex(entries));
  let bytesRead = 0;
  const read = (offset, length) => {
    bytesRead += length;
    return source.read(offset, length);
  };
  expect(new TriggerIndex({ ...source, read }).candidates([createShellCall('git status && ls -la')])).toEqual([]);
  const { matches } = await matchIndex({ ...source, read }, [createShellCall('git verb1234')]);
  expect(matches.map(({ data }) => data)).toEqual([entries[1234].data]);
  expect(bytesRead).toBeLessThan(source.size / 20);
});

test('reads bytes at an unaligned buffer offset', async () => {
  const shifted = Uint8Array.of(0, ...compileIndex([createMatchInput({ keywords: ['hello'] })])).subarray(1);
  expect((await matchIndex(createIndexSource(shifted), [createPrompt('hello')])).matches).toHaveLength(1);
});

test('an empty index matches nothing', async () => {
  expect((await matchIndex(createIndexSource(compileIndex([])), [createPrompt('hello')])).matches).toEqual([]);
});

test('rejects a truncated or invalid index', async () => {
  const bytes = compileIndex([createMatchInput({ keywords: ['hello'] })]);
  for (const bad of [bytes.subarray(0, -1), bytes.subarray(0, 3), new Uint8Array(100)]) {
    await expect(matchIndex(createIndexSource(bad), [createPrompt('hello')])).rejects.toMatchObject({
      code: 'bad-index',
    });
  }
});
