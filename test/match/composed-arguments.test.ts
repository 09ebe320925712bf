import { describe, expect, test } from 'vitest';
import { findRuleErrors } from '../../src/format/call-rule.ts';
import { normalizeLesson } from '../../src/format/normalize-lesson.ts';
import { runExamples } from '../../src/match/examples.ts';
import { listFinishSteps } from '../../src/match/finish.ts';
import { compileIndex } from '../../src/match/index/compile.ts';
import { matchIndex } from '../../src/match/index/read.ts';
import { matchEntries } from '../../src/match/match.ts';
import { canComposeWords } from '../../src/match/shell/write-hints.ts';
import { createExampleState } from '../../src/match/state.ts';
import { createIndexSource, createItem, createMatchInput, createShellCall } from './support.ts';

/** Asserts the action of `rule` on each line, through both the index and a linear scan. */
function testOutcomes(rule, linesByOutcome, state = {}) {
  const entries = [createMatchInput({ calls: [rule] }, { action: 'block' })];
  const options = { loadState: () => createExampleState(state) };
  for (const [expected, lines] of Object.entries(linesByOutcome))
    test.each(lines)(`gives ${expected} on %j`, async (line) => {
      const calls = [{ ...createShellCall(line), cwd: '/project' }];
      const results = [
        await matchEntries(entries, calls, options),
        await matchIndex(createIndexSource(compileIndex(entries)), calls, options),
      ];
      expect(results.map(({ matches }) => matches[0]?.action ?? 'quiet')).toEqual([expected, expected]);
    });
}

describe('operands from braces and xargs', () => {
  testOutcomes(
    { command: 'rm -r', outsideProject: true },
    {
      block: [
        'rm -r {a,../b}',
        'rm -r {a,"../b c"}',
        'rm -r {a,$HOME}',
        'rm -r {a,{b,../c}}',
        'rm -r {~,a}',
        'echo a ~/x | xargs rm -r',
        "printf '%s\\n' a ../b | sort | xargs -n 1 rm -r",
        'echo .. | xargs -I% rm -r %/b',
        'find ~ -name x -print0 | xargs -0 rm -r',
        'cd /etc && echo a | xargs sudo rm -r',
      ],
      quiet: [
        'rm -r {a,"b,../c"}',
        'rm -r "{a,../b}"',
        'echo a b | xargs rm -r',
        'find . -name x | xargs rm -r',
        'echo / | xargs -I{} rm -r build/{}',
        'echo / | xargs -a list rm -r',
        'echo / | wc -l | xargs rm -r',
        'echo ~ | xargs ssh host rm -r',
        'echo ~ -r | xargs rm',
      ],
    },
  );
  testOutcomes(
    { tool: 'write', path: ['*.js', 'gen/**'] },
    {
      block: [
        'tee a.{ts,js}',
        'cp a.{ts,js}',
        'for e in ts js; do echo > a.$e; done',
        'A=ge; echo > "$A"n/a',
        'echo gen/a | xargs sed -i s/a/b/',
        'find gen -type f | xargs sed -i s/a/b/',
        'echo js | xargs -I{} cp a.ts a.{}',
      ],
      quiet: ['cp a.{js,ts}', 'echo gen/a | xargs sed s/a/b/', 'echo gen/a | xargs -I{} cp {} b.ts'],
    },
  );
});

describe('`tool: shell` with `path`', () => {
  testOutcomes({ tool: 'Bash', path: 'gen/**' }, { block: ['echo > gen/a'], quiet: ['cat gen/a'] });
});

describe('args', () => {
  testOutcomes(
    { args: '/drop\\s+table/i' },
    {
      block: [
        'psql -c dr"op table"',
        'psql -c dr\\op\\ table',
        'A=dr; psql -c "$A"op\\ table',
        'A=dr; B=op; psql -c "$A$B table"',
        'psql -c "$(echo dr)op table"',
      ],
    },
  );
  testOutcomes(
    { command: 'psql', args: 'drop' },
    {
      block: [
        'docker run --rm --entrypoint psql image -c drop',
        `Q="drop table x"; ssh host "psql -c '$Q'"`,
        `Q="drop table x"; bash -c "psql -c '$Q'"`,
      ],
      quiet: [`Q="drop table x"; bash -c "psql -c '\\$Q'"`],
    },
  );

  test.each(['echo $HOME', 'ls "$PWD/src"', 'grep "a\\|b" x', 'cd $(dirname a)', 'A=1; echo $A', "sed 's/\\s//' x"])(
    'is not a candidate for %j',
    (line) => expect(canComposeWords(line)).toBe(false),
  );
});

describe('when, after an earlier command of the line', () => {
  const rule = { command: 'git commit', when: { branch: ['main', 'release/*'] } };
  testOutcomes(
    rule,
    {
      block: [
        'git checkout -p HEAD && git commit',
        'git switch -c x --help; git commit',
        'git switch -c "release/$VERSION" && git commit',
      ],
      quiet: [
        'git checkout -bfix && git commit',
        'git switch --create=fix && git commit',
        'git checkout -b "fix/$ID" && git commit',
        'git checkout -b fix-$(date +%s) && git commit',
        'B=fix; git checkout $B && git commit',
        'git checkout -b fix && cd app && git commit',
      ],
    },
    { branch: 'main', files: [] },
  );
  testOutcomes(
    rule,
    { block: ['git checkout main && cd app && git commit', 'git switch "$B" && git commit'] },
    { branch: 'fix', files: [] },
  );
  testOutcomes(
    { tool: 'write', path: 'src/**', when: { branch: ['main'] } },
    {
      block: ['echo > src/a && git switch -c fix', 'tee src/a && git switch -c fix'],
      quiet: ['git switch -c fix && echo > src/a', 'git switch -c fix && tee src/a'],
    },
    { branch: 'main', files: [] },
  );
  testOutcomes(
    { command: 'terraform apply', when: { cwd: ['infra/prod/**'] } },
    { block: ['for e in dev prod; do terraform -chdir=infra/$e apply; done'] },
  );
});

describe('a `|` without spaces in `command`', () => {
  test.each(['curl x|python3', 'curl|node', 'cat dump.sql|psql', 'git log|less', 'http https://a.test|installer'])(
    'is a pipeline in %j',
    (command) => expect(findRuleErrors({ command })[0]?.message).toContain('a pipeline'),
  );
  test.each(['curl|wget -k', 'cat|less .env', 'curl -k|--insecure', 'cat a.pem|a.key', 'brew install node|python'])(
    'separates alternatives in %j',
    (command) => expect(findRuleErrors({ command })).toEqual([]),
  );
});

describe('a no-break space in an example', () => {
  test('is a space in a command, outside quotes', () => {
    const data = { examples: { fires: ['git\xa0stash', { command: 'echo\xa0"a\xa0b"', content: 'a\xa0b' }] } };
    expect(normalizeLesson({ data, lineOf: () => 1 }).frontmatter.data.examples).toEqual({
      fires: ['git stash', { command: 'echo "a\xa0b"', content: 'a\xa0b' }],
    });
  });

  test('is named when the example fails', async () => {
    const [result] = await runExamples(createItem({ errors: ['not found'] }), { fires: [{ error: 'not\xa0found' }] });
    expect(result.reason).toBe('no trigger matches; the example has a no-break space');
  });
});

test.each([
  ['echo > /tmp/a.ts', []],
  ['echo > /tmp/a.ts; echo > src/a.ts', ['edited']],
])('a `finish` rule counts only the edits of %j that are inside the project', async (line, expected) => {
  const items = [createItem({ finish: [{ edited: ['**/*.ts'] }] })];
  const steps = await listFinishSteps(items, { ...createShellCall(line), cwd: '/project' });
  expect(steps.map(({ kind }) => kind)).toEqual(expected);
});
