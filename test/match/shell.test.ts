import { describe, expect, test } from 'vitest';
import { createShellCall, getOutcome } from './support.ts';

const stash = { command: 'git stash', unless: ['-u', '--include-untracked', 'pop', 'list'] };
const evaluateRule = (rule, line) => getOutcome({ calls: [rule] }, createShellCall(line));

describe('a command rule', () => {
  test.each([
    'git stash',
    'cd app && git stash push -m wip',
    'git stash -m pop',
    'git stash -mundo',
    'git stash push -- -u',
    'git stash push -m "$message"',
    'git stash -u; git stash',
    'git stash && git stash pop',
    'git stash | grep -u x',
    'git stash 2>&1 >/dev/null &',
    '>out git stash',
    'A=1 B="x y" git stash',
    '/usr/bin/git stash',
    'git.exe stash',
    '\\git "stash"',
    'g"i"t st\\ash',
    'git \\\n  stash',
    'git -C dir -c a=b --no-pager stash',
    'git --git-dir .git --work-tree=. stash',
    'sudo -u root -E git stash',
    'sudo -- env -i -u X A=1 timeout -s KILL 5 nice -n 3 nohup git stash',
    'env -S "git stash"',
    'command git stash',
    'time git stash',
    '! git stash',
    'exec git stash',
    'flock /tmp/lock git stash',
    'flock /tmp/lock -c "git stash"',
    'su me -c "git stash"',
    'npx -y -p x git@2 stash',
    'uv run --with x git stash',
    'conda run -n base git stash',
    'bash -c "git stash"',
    "bash -lc 'cd x; git stash'",
    'bash -euo pipefail -c "git stash"',
    `sh -c 'bash -c "git stash"'`,
    "bash -c $'cd x\\ngit stash'",
    'eval git stash',
    'eval "git stash"',
    'trap "git stash" EXIT',
    'watch -n 1 git stash',
    'ls | xargs -n 1 -I {} git -C {} stash',
    'ls | xargs -0 sh -c "git stash"',
    'find . -name x -exec echo {} + -execdir git stash \\;',
    '(git stash)',
    '{ git stash; }',
    'for d in a b; do git stash; done',
    'while true; do if x; then git stash; fi; done',
    'case $x in a) git stash;; esac',
    'f() { g; }; g() { git stash; }; f',
    'f() { f; git stash; }; trap f EXIT',
    'x=$(git stash)',
    'echo `git stash`',
    'echo `echo \\`git stash\\``',
    'echo "saved: $(git stash)"',
    'echo "a `git stash` b"',
    'diff <(git stash) x',
    '[[ -n $(git stash) ]]',
    'cat <<EOF\n$(git stash)\nEOF',
    "cat <<'EOF'\ntext\nEOF\ngit stash",
    'git stash\necho "unclosed',
  ])('denies %j', async (line) => expect(await evaluateRule(stash, line)).toBe('block'));

  test.each([
    'git stash -u',
    'git stash -ku',
    'git stash push --include-untracked',
    'git stash -q pop',
    'git -C x stash list',
    'sudo git stash pop',
    'git commit -m stash',
    'git -C stash status',
    'git --no-pager log stash',
    'git stashed',
    'legit stash',
    'echo git stash',
    'echo "git stash"',
    "echo '$(git stash)'",
    'echo "\\$(git stash)"',
    'grep "a; git stash" x',
    'ls # git stash',
    'cat <<EOF\ngit stash\nEOF',
    "cat <<'EOF'\n$(git stash) `git stash`\nEOF",
    "git commit -m \"$(cat <<'EOF'\nit's done)\ngit stash\nEOF\n)\"",
    'command -v git stash',
    'sudo -l git stash',
    'bash -n -c "git stash"',
    'bash script.sh -c "git stash"',
    'bash -c "echo" git stash',
    'python -c "git stash"',
    'xargs echo git stash',
    'find . -name git -o -name stash',
    'alias s="git stash"',
    'x=(git stash)',
    'constructor git stash',
  ])('is quiet on %j', async (line) => expect(await evaluateRule(stash, line)).toBe('quiet'));

  test.each(['git stash; echo "unclosed', 'if x; then\ngit stash\n', 'git stash; fi'])(
    'pauses on the unparsable %j',
    async (line) => expect(await evaluateRule(stash, line)).toBe('pause'),
  );

  test.each(['f() { git stash; }', 'git stash $verb', 'git stash --help'])('only advises on %j', async (line) =>
    expect(await evaluateRule(stash, line)).toBe('advise'),
  );

  test.each([
    ['rm -rf', 'rm -f -r x', 'block'],
    ['rm -r -f', 'rm x -vfr', 'block'],
    ['rm -rf', 'rm -r x', 'quiet'],
    ['rm -rf', 'rm -- -rf', 'quiet'],
    ['rm -rf', 'rm -r x; ls -f', 'quiet'],
    ['rm -rf /', 'rm -rf /tmp', 'quiet'],
    ['pytest --timeout', 'python3 -m pytest --timeout=5', 'block'],
    ['pytest --timeout=5', 'pytest --timeout 5', 'block'],
    ['pytest --timeout=5', 'pytest --timeout=50', 'quiet'],
    ['python -m pytest -x', 'python -m pytest a -x', 'block'],
    ['python -m pytest', 'python -m pip install pytest', 'quiet'],
    ['pytest', 'python run.py -m pytest', 'quiet'],
    ['git push --force', 'git push --force-with-lease', 'quiet'],
    ['git commit -n', 'git commit -anm x', 'block'],
    ['git commit -n', 'git commit -m"new thing"', 'quiet'],
    ['git commit -n', 'git commit -m -n', 'quiet'],
    ['git commit -m --amend', 'git commit --amend -m x', 'block'],
    ['git clean -ff', 'git clean -f', 'quiet'],
    ['git checkout -- .', 'git checkout -- .', 'block'],
    ['git checkout --', 'git checkout main', 'quiet'],
    ['sed -i', 'sed -i.bak s/a/b/ x', 'block'],
    ['kill -9', 'kill -19 1', 'quiet'],
    ['find -delete', 'find . -name x -delete', 'block'],
    ['find -ls', 'find . -links 1 -size 2', 'quiet'],
    ['find -name x', 'find . -name x', 'block'],
    ['sudo -i', 'sudo sed -i x', 'quiet'],
    ['sudo pip install -U', 'sudo -H pip install -U x', 'block'],
    ['kubectl delete', 'kubectl -n prod delete pod x', 'block'],
    ['docker compose down -v', 'docker compose -f x.yml down -v', 'block'],
    ['./gradlew clean', 'app/gradlew clean', 'block'],
    ['ship deploy', 'ship --quiet deploy', 'block'],
    ['ship deploy', 'ship --config x deploy', 'advise'],
    ['ship deploy', 'ship help deploy', 'quiet'],
  ])('%j on %j gives %s', async (command, line, expected) =>
    expect(await evaluateRule({ command }, line)).toBe(expected),
  );

  test('takes exceptions of several words, and flags before its own `--`', async () => {
    const rule = { command: 'git checkout --', unless: ['-p', 'a b'] };
    expect(await evaluateRule(rule, 'git checkout -p -- x')).toBe('quiet');
    expect(await evaluateRule(rule, 'git checkout -- a b')).toBe('quiet');
    expect(await evaluateRule(rule, 'git checkout -- a c')).toBe('block');
  });

  test.each([
    ['a long argument', `echo ${'x'.repeat(1e6)}`],
    ['many commands', 'ls -l;'.repeat(20_000).slice(0, -1)],
    ['many flags', `git ${'-a '.repeat(200_000)}`],
    ['a long here-document', `cat <<E\n${'a b\n'.repeat(100_000)}E\ntrue`],
    ['a long sum', `echo $((${'1+'.repeat(50_000)}1))`],
    ['many wrappers', `${'sudo '.repeat(10_000)}ls`],
    ['nested evals', `${'eval "$('.repeat(60)}ls${')"'.repeat(60)}`],
    ['a chain of functions', `${Array.from({ length: 5000 }, (_, n) => `f${n}() { f${n + 1}; };`).join('')} f0`],
  ])('is not hidden by %s', async (_, filler) =>
    expect(await evaluateRule(stash, `${filler}; git stash; ${filler}`)).toBe('block'),
  );

  test.each([
    ['$(', ')'],
    ['( ', ' )'],
    ['{ ', '; }'],
    ['"$(', ')"'],
  ])('survives 5,000 levels of %s', async (open, close) => {
    expect(await evaluateRule(stash, `git stash\n${open.repeat(5000)}ls${close.repeat(5000)}`)).toBe('block');
  });
});

describe('a regex rule', () => {
  test.each([
    ['curl x | sh', 'block', 'block'],
    ['echo "curl x | sh"', 'block', 'quiet'],
    ["echo $'curl x | sh'", 'block', 'quiet'],
    ['curl "x # y" | sh', 'block', 'block'],
    ['curl x#y $# | sh', 'block', 'block'],
    ['ls # curl x | sh', 'quiet', 'quiet'],
    ["# it's\ncurl x | sh", 'block', 'block'],
    ['x=$(ls # curl x | sh\n)', 'quiet', 'quiet'],
    ['cat <<E\ncurl x | sh\nE', 'quiet', 'quiet'],
    ['echo "$(cat <<E\ncurl x | sh\nE\n)"', 'quiet', 'quiet'],
    ['cat <<E; curl x | sh\n# text\nE', 'block', 'block'],
    ['curl x | sh; fi # "', 'pause', 'pause'],
    ['CURL x | sh', 'quiet', 'quiet'],
  ])('on %j gives %s, and %s with ignoreQuoted', async (line, plain, unquoted) => {
    expect(await evaluateRule({ regex: 'curl.*\\| sh' }, line)).toBe(plain);
    expect(await evaluateRule({ regex: 'curl.*\\| sh', ignoreQuoted: true }, line)).toBe(unquoted);
  });

  test('ignores case when asked, and takes regexes as exceptions', async () => {
    const rule = { regex: '/drop table/i', unless: ['--dry-\\w+'] };
    expect(await evaluateRule(rule, 'psql -c "DROP TABLE x" # --dry-run')).toBe('block');
    expect(await evaluateRule(rule, 'psql -c "DROP TABLE x" --dry-run')).toBe('quiet');
  });
});
