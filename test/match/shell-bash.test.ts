// Compares the parser's working directories, arguments and standard input with those of a real bash.
import { execFileSync } from 'node:child_process';
import { mkdirSync, realpathSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { getDirectories } from '../../src/match/paths.ts';
import { parseLine } from '../../src/match/shell/parse.ts';
import { createTempDirectory } from '../support/files.ts';

const { array, constantFrom, oneof, tuple } = fc;
const joinArbitrary = (part, separator) =>
  array(part, { minLength: 1, maxLength: 4 }).map((all) => all.join(separator));

const part = constantFrom('x', '/y', '"a b"', "'$A'", '\\ ', '"$A"', '$B/', '"$PWD"', '$HOME/', '"$(pwd)"', '{p,q}/');
const word = tuple(constantFrom('', '', '~/', '"~"'), joinArbitrary(part, '')).map((parts) => parts.join(''));
const probe = joinArbitrary(word, ' ').map((words) => `probe ${words}`);
const simpleStatement = oneof(
  probe,
  probe,
  constantFrom(
    'cd',
    'cd ~/a',
    'cd "$HOME/a/b"',
    'cd ~/a/b; cd ..',
    'cd ~/a; cd ./b/',
    'cd -',
    'cd "$D"',
    'builtin cd ~',
  ),
  constantFrom('pushd ~/a', 'pushd "$D"', 'popd', 'pushd', 'eval cd "~/a"', 'cd ~/a || cd /'),
  constantFrom('A=1', 'A="u v"', 'export A=$B', 'B="m n"', 'B=~/z', 'A=$A$B', 'D=~/a/b', 'A=2 true', 'B=$PWD'),
  constantFrom(
    'echo a  "$A" | probe',
    'echo -n -e "a\\tb" | cat | probe',
    "printf '%s;\\n' a b | probe",
    'probe <<< "x $A"',
    'probe <<-E\n\tx $A \\$A\nE\ntrue',
    "cat <<'E' | probe\n$A\nE\ntrue",
    '{ echo a; echo b; } | probe',
  ).map((text) => `{ A=k; ${text}; }`),
);
const { script } = fc.letrec((tie) => ({
  script: joinArbitrary(oneof({ maxDepth: 2 }, { arbitrary: simpleStatement, weight: 4 }, tie('group')), '\n'),
  group: tuple(
    constantFrom(['( ', '\n)'], ['{ ', '\n}'], [': "$( ', '\n)"'], ['{ ', '\n} | cat'], ['if true; then ', '\nfi']),
    tie('script'),
  ).map(([[open, close], body]) => open + body + close),
}));

const PROBE_FUNCTION = `probe() { local input; IFS= read -rd '' input; printf '%s\\1' "$PWD" "$input" "$@" >&3; printf '\\2' >&3; }`;

test.skipIf(process.platform === 'win32')('agrees with bash on random scripts', () => {
  const home = realpathSync(createTempDirectory());
  mkdirSync(`${home}/a/b`, { recursive: true });
  let probeCount = 0;
  const property = fc.property(script, (body) => {
    const line = `A=a; B=b; D=~; cd ~/a\n${body}\nprobe`;
    const output = execFileSync('bash', ['-c', `exec 3>&1 >/dev/null 2>&1 </dev/null; ${PROBE_FUNCTION}\n${line}`], {
      cwd: home,
      env: { HOME: home, PATH: process.env.PATH },
      encoding: 'utf8',
    });
    const expected = output
      .split('\x02')
      .slice(0, -1)
      .map((record) => record.split('\x01').slice(0, -1));
    const actual = parseLine(line, getDirectories({ cwd: home, home }))
      .commands.filter(({ program }) => program === 'probe')
      .map(({ cwd, stdin = '', expansions }) => [cwd, stdin, ...expansions.slice(1).flatMap(({ fields }) => fields)]);
    expect(actual).toEqual(expected);
    probeCount += actual.length;
  });
  fc.assert(property, { seed: 17, numRuns: Number(process.env.FUZZ_RUNS ?? 80) });
  expect(probeCount).toBeGreaterThan(100);
});
