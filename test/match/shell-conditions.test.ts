import { describe, expect, test } from 'vitest';
import { findRuleErrors } from '../../src/format/call-rule.ts';
import { parseToolCall } from '../../src/hosts/tool-call.ts';
import { isGuardCovered } from '../../src/library/guards/coverage.ts';
import { describeRule } from '../../src/match/conditions/index.ts';
import { compileIndex } from '../../src/match/index/compile.ts';
import { matchIndex, TriggerIndex } from '../../src/match/index/read.ts';
import { explainEntries } from '../../src/match/match.ts';
import { createIndexSource, createItem, createMatchInput, createShellCall, getOutcome } from './support.ts';

const DIRECTORIES = { cwd: '/home/me/shop', root: '/home/me/shop', home: '/home/me' };

/** Also asserts that the index gives the same action as a linear scan. */
async function evaluateRule(rule, line, directories = DIRECTORIES) {
  const call = { ...createShellCall(line), ...directories };
  const outcome = await getOutcome({ calls: [rule] }, call);
  const source = createIndexSource(compileIndex([createMatchInput({ calls: [rule] }, { action: 'block' })]));
  expect((await matchIndex(source, [call])).matches[0]?.action ?? 'quiet').toBe(outcome);
  return outcome;
}

function testOutcomes(rule, linesByOutcome, directories = DIRECTORIES) {
  for (const [expected, lines] of Object.entries(linesByOutcome))
    test.each(lines)(`gives ${expected} on %j`, async (line) =>
      expect(await evaluateRule(rule, line, directories)).toBe(expected),
    );
}

describe('a list of commands with alternatives', () => {
  testOutcomes(
    { command: ['git branch -D', 'git branch -d|--delete -f|--force'], unless: ['-r|--remotes'] },
    {
      block: ['git branch -D x', 'git branch -df x', 'git branch --force --delete x', 'git branch -d --force x'],
      quiet: ['git branch -d x', 'git branch -f x', 'git branch -Dr x', 'git branch --remotes -D x'],
    },
  );
  testOutcomes(
    { command: ['docker|podman volume rm|remove', 'ship --env=prod|staging', 'grep "a|b"'] },
    {
      block: ['podman volume remove x', 'docker volume rm x', 'ship --env staging', "grep 'a|b' x"],
      quiet: ['podman volume ls', 'docker rm x', 'ship --env=dev staging', 'grep a x'],
    },
  );

  test.each([
    [{ command: 'curl x | sh' }, 'a shell operator'],
    [{ command: 'curl x |sh' }, 'a pipe or an empty alternative'],
    [{ command: 'curl|sh' }, 'a pipeline'],
    [{ command: ['ls', 'ps aux|grep x'] }, 'a pipeline'],
    [{ command: 'git push', unless: ['-n|'] }, 'a pipe or an empty alternative'],
    [{ command: `x${' a|b'.repeat(9)}` }, 'more than 256 combinations'],
    [{ command: [] }, 'an empty list'],
    [{ command: 'rm', path: [null] }, 'an empty list or entry'],
    [{ command: 'rm', outsideProject: false }, 'the value false'],
  ])('rejects %j', (rule, cause) => expect(findRuleErrors(rule)[0]?.message).toContain(cause));

  test('covers each of its variants', () => {
    const createGuard = (rule) => createItem({ calls: [rule] }, { action: 'block' });
    const [wide, narrow] = [{ command: ['git push -f|--force', 'rm'] }, { command: 'git push --force origin' }];
    expect(isGuardCovered(createGuard(narrow), [createGuard(wide)])).toBe(true);
    expect(isGuardCovered(createGuard(wide), [createGuard(narrow)])).toBe(false);
  });
});

describe('args', () => {
  testOutcomes(
    { command: ['psql', 'mysql'], args: '/\\bdrop\\s+table\\b/i' },
    {
      block: [
        'psql -c "DROP TABLE x"',
        'mysql <<EOF\ndrop table x;\nEOF',
        "psql <<'EOF'\ndrop\ntable x;\nEOF",
        'psql <<< "drop table x"',
        'echo "drop table x" | sudo -u postgres psql',
        "printf '%s %s x;\\n' drop table | psql",
        'cat <<EOF | tee log | psql\ndrop table x\nEOF',
        '{ echo begin; echo drop table x; } | psql',
        'sql="drop table x"; psql -c "$sql"',
        'a=dr; psql -c "$a"op\\ table',
        'psql -c "$(cat <<EOF\ndrop table x\nEOF\n)"',
        'echo "drop table x" | docker compose exec -T db psql',
        'ssh db psql <<EOF\ndrop table x\nEOF',
      ],
      quiet: [
        'echo "drop table x"; psql',
        'echo "drop table x" > a.sql | psql',
        'echo "drop table x" | psql < other.sql',
        'psql -c "select 1" | grep "drop table"',
        'psql 3<<< "drop table x"',
        '(sql="drop table x"); psql -c "$sql"',
      ],
    },
  );
  testOutcomes(
    { args: 'TRUNCATE', unless: ['--dry-run'] },
    { block: ['a TRUNCATE --dry-run; b TRUNCATE', 'a TRUN"CATE"'], quiet: ['a TRUNCATE --dry-run', 'TRUNCATE'] },
  );
});

describe('outsideProject', () => {
  const rule = { command: ['rm -r', 'find -delete', 'sed -i', 'dd'], outsideProject: true };
  testOutcomes(rule, {
    block: [
      ...['/', '/*', '~', '~/', '~/*', '~root', '"$HOME"', '..', '../*', '../shop2', 'a /etc/$x', '$DIR/*', '"$DIR"/'],
      ...['{a,/etc}', '$PWD/..', '/tmp/../etc', '"$(pwd)/.."'],
    ]
      .map((operands) => `rm -rf ${operands}`)
      .concat([
        'cd .. && rm -r x',
        'cd; rm -r x',
        'pushd /etc; rm -r x',
        'export d=~/x; sudo rm -r "$d"',
        'for d in a /b; do rm -r $d; done',
        'env -C /etc rm -r x',
        'bash <<EOF\ncd /\nrm -r x\nEOF',
        'find / -name x -delete',
        'find ~ -exec rm -r {} +',
        'dd if=x of=/dev/sda',
      ]),
    quiet: [
      ...['node_modules', '.', '*', '../shop/a', '/tmp/x', '/tmp/*', '$TMPDIR/x', '"~"', "'$HOME'", 'build/$x'].map(
        (operands) => `rm -rf ${operands}`,
      ),
      '(cd /); rm -r x',
      'cd / | cat; rm -r x',
      'cd /etc; cd -; rm -r x',
      'pushd /; popd; rm -r x',
      'cd a || cd /; rm -r x',
      'd=$(mktemp -d); rm -r "$d"',
      'rm -r x; rm /etc/y',
      'ssh host rm -r /etc',
      'docker exec c sh -c "rm -r /etc"',
      'sed -i /x/d a.txt',
      'find . -path /x -delete',
      'dd if=/dev/zero of=x',
    ],
    advise: ['rm -r "$DIR"', 'rm -r $DIR/build', 'cd "$DIR" && rm -r *', 'rm -r "$(locate x)"'],
  });

  describe('with the project and the home directory in /tmp', () =>
    testOutcomes(
      rule,
      { block: ['rm -r ~/x', 'rm -r ..', 'rm -r /tmp/*'], quiet: ['rm -r x', 'rm -r /tmp/y'] },
      { cwd: '/tmp/t/shop', home: '/tmp/t/home' },
    ));
  describe('with a symlink in the working directory of the host', () =>
    testOutcomes(
      rule,
      { block: ['rm -r /link/other'], quiet: ['rm -r /link/shop/a', 'cd /link/shop && rm -r a'] },
      { ...DIRECTORIES, cwd: '/home/me/shop/src', hostCwd: '/link/shop/src' },
    ));
  describe('in the home directory', () =>
    testOutcomes(rule, { block: ['rm -r .', 'rm -r Documents'] }, { cwd: '/home/me', home: '/home/me' }));
  describe('without a command', () =>
    testOutcomes(
      { tool: 'write', outsideProject: true },
      { block: ['echo >> ~/.bashrc'], quiet: ['ls >a 2>/dev/null'] },
    ));

  test.each(['workdir', 'dir_path', 'directory'])("starts in the tool's %s", async (key) => {
    const { workdir } = parseToolCall({ tool_name: 'bash', tool_input: { command: 'rm -r x', [key]: '..' } });
    expect(await evaluateRule(rule, 'rm -r x', { ...DIRECTORIES, workdir })).toBe('block');
  });

  test.each([
    ['repeated cd', 'cd a;'.repeat(20_000)],
    ['a doubling variable', `a=x;${'a=$a$a;'.repeat(200)}`],
    ['a product of braces', `echo ${'{a,b}'.repeat(5000)};`],
    ['variables and subshells', Array.from({ length: 5000 }, (_, n) => `v${n}=1;(:);`).join('')],
  ])('is not hidden by %s', async (_, filler) => expect(await evaluateRule(rule, `${filler} rm -r ~`)).toBe('block'));
});

describe('path beside command', () => {
  testOutcomes(
    { command: 'rm -r', path: ['.git', '~/*', '/', 'gen/**'] },
    {
      block: ['rm -r .git/', 'rm -r $x/.git', 'rm -r .*', 'rm -r ../x', 'rm -r //', 'rm -r gen', 'cd gen; rm -r a'],
      quiet: ['rm -r .github', 'rm -r src/*', 'rm -r /tmp/x', 'cd src; rm -r gen', 'rm -r a; ls .git', 'ssh h rm -r /'],
    },
  );
  testOutcomes({ command: 'rm -r', path: '.' }, { block: ['rm -r .', 'rm -r ../shop'], quiet: ['cd a; rm -r .'] });
  testOutcomes({ command: 'git add', path: ['add', '.env'] }, { block: ['git -C a add .env'], quiet: ['git add x'] });
  testOutcomes(
    { command: 'rm', path: '*.db', outsideProject: true },
    { block: ['rm ../a.db'], quiet: ['rm a.db ../b.txt'] },
  );

  test('explains a near miss and describes the rule', async () => {
    const rule = { command: ['rm', 'rmdir'], path: ['a', 'b'] };
    const getReason = async (line) =>
      (await explainEntries([createMatchInput({ calls: [rule] })], [createShellCall(line)])).nearMisses[0]?.reason;
    expect(await getReason('rm c')).toBe('no operand matches `path`');
    expect(await getReason('ssh h rm a')).toBe('the command is remote, so local paths do not apply');
    expect(describeRule(rule, (text) => `<${text}>`)).toBe(
      'runs <rm> or <rmdir> and names a path that matches <a> or <b>',
    );
  });
});

describe('a shell write', () => {
  const rule = { tool: 'write', path: 'gen/**' };
  testOutcomes(rule, {
    block: [
      'echo x > gen/a.ts',
      'ls 2>>gen/log',
      '{ ls; } &> "gen"/a',
      'cd gen && cat <<E >a\nE',
      'ls | sudo tee -a x gen/a',
      "sed -i '' s/a/b/ gen/a",
      'sed -e s/a/b/ -i.bak gen/a',
      'cp a.ts gen',
      'mv -t gen a b',
      'f=gen/a; bash -c "echo > $f"',
    ],
    quiet: [
      'cat gen/a > b',
      'cp gen/a b',
      'sed s/a/b/ gen/a',
      'echo "> gen/a"',
      'ssh h "echo > gen/a"',
      'cd gen; ls 2>&1',
    ],
    advise: ['f() { echo > gen/a; }'],
  });
  testOutcomes(rule, { block: ['echo > a'] }, { ...DIRECTORIES, cwd: '/home/me/shop/gen' });
  testOutcomes(
    { path: '*.env', content: 'TOKEN=' },
    {
      block: ['echo TOKEN=1 >> a.env', 'cat > a.env <<E\nTOKEN=1\nE', 'echo TOKEN=1 | tee a.env'],
      quiet: ['echo TOKEN=1 > b; echo > a.env', 'echo TOKEN=1 2> a.env'],
    },
  );
  testOutcomes({ tool: 'write' }, { quiet: ['echo > a'] });
  testOutcomes({ tool: 'read', path: 'gen/**' }, { quiet: ['echo > gen/a'] });

  test('selects no rule from the index for another file or command', () => {
    const rules = [rule, { command: 'docker|podman volume rm|remove' }, { args: 'DROP TABLE' }];
    const index = new TriggerIndex(createIndexSource(compileIndex([createMatchInput({ calls: rules })])));
    for (const line of ['echo x > src/a.ts', 'cat gen/a 2>/dev/null', 'docker volume ls'])
      expect(index.candidates([createShellCall(line)])).toEqual([]);
  });
});

describe('a wrapped command', () =>
  testOutcomes(
    { command: 'prisma migrate reset' },
    {
      block: [
        'docker exec -it -u root -e A=1 app',
        'docker -H x container exec --workdir=/a app',
        'docker compose -f a.yml exec -T app npx',
        'docker compose run --rm -v a:/b app',
        'docker-compose run --no-deps app',
        'podman run --rm --name x image',
        'kubectl -n a exec -it pod -c app --',
        'ssh -p 22 -t me@host',
        'git submodule foreach --recursive',
        'pnpm',
        'pnpm --filter api',
        'yarn run',
        'yarn workspace api',
      ]
        .map((wrapper) => `${wrapper} prisma migrate reset`)
        .concat([
          'ssh host "cd a && prisma migrate reset"',
          'ssh host <<E\nprisma migrate reset\nE',
          "git submodule foreach 'prisma migrate reset'",
        ]),
      quiet: ['docker exec', 'docker exec app echo', 'ssh', 'pnpm add', 'yarn why'].map(
        (wrapper) => `${wrapper} prisma migrate reset`,
      ),
    },
  ));

test("a path in the user's own temporary directory is not outside the project", async () => {
  const rule = { command: 'rm -r', outsideProject: true };
  const directories = { cwd: 'C:\\shop', home: 'C:\\Users\\me', temp: 'C:\\Users\\me\\AppData\\Local\\Temp' };
  expect(await evaluateRule(rule, 'rm -r ~/AppData/Local/Temp/x build', directories)).toBe('quiet');
  expect(await evaluateRule(rule, 'rm -r ~/AppData', directories)).toBe('block');
});
