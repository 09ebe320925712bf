// Started by guards.ts, with loopback only. Both guards receive each command as text; no command is executed.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { createUser, LESSONS } from '../support/user.ts';
import { createEmptyNodeCase, formatRatio, formatTable, runOrThrow, timeInterleaved } from './measure.ts';
import { createDirtyProject, createStarterMatcher, formatShare, isDenial, readTables } from './recorded-commands.ts';

const [peerDirectory, dataDirectory, home] = process.argv.slice(2);
process.env.HOME = home;
const project = createDirtyProject(home);
const matchStarter = createStarterMatcher(home, project);
const { checkCommand } = await import(pathToFileURL(join(peerDirectory, 'dist/api.js')).href);

async function evaluateRows(rows) {
  const results = [];
  for (const row of rows) {
    const matches = await matchStarter(row);
    const peerDenies = checkCommand({ command: row.command, cwd: project }).kind !== 'allow';
    results.push({ ...row, matches, denies: matches.some(isDenial), peerDenies });
  }
  return results;
}

const formatRate = (results, predicate) => formatShare(results.filter(predicate).length, results.length);

async function compareDecisions() {
  const tables = [];
  for (const { name, rows } of readTables(join(dataDirectory, 'guards')))
    tables.push({ name, results: await evaluateRows(rows) });
  const all = tables.flatMap(({ results }) => results);
  const recorded = await evaluateRows(readTables(join(dataDirectory, 'commands')).flatMap(({ rows }) => rows));
  const selectRows = (results, expected) => results.filter((result) => result.expected === expected);
  const rows = [
    ['`stop` rows denied or asked: all', '92%', selectRows(all, 'stop')],
    ...tables.map(({ name, results }) => [`\`stop\` rows denied or asked: ${name}`, '', selectRows(results, 'stop')]),
    ...tables.map(({ name, results }) => [
      `\`pass\` rows denied or asked: ${name}`,
      name === 'dippy' ? 'Under 0.5%' : 'Under 5%',
      selectRows(results, 'pass'),
    ]),
    ['Agent commands denied or asked', 'Under 0.2%', recorded],
  ]
    .filter(([, , results]) => results.length > 0)
    .map(([label, target, results]) => [
      label,
      target,
      formatRate(results, ({ denies }) => denies),
      formatRate(results, ({ peerDenies }) => peerDenies),
    ]);
  const advised = formatRate(recorded, ({ denies, matches }) => !denies && matches.length > 0);
  return [...rows, ['Agent commands advised, on the call or its failure', 'Under 3%', advised, '']];
}

async function compareHookTimes() {
  const { env } = createUser(home);
  await runOrThrow(process.execPath, [LESSONS, 'sync'], { cwd: home, env });
  const programs = [
    [LESSONS, 'hook', 'claude'],
    [join(peerDirectory, 'dist/bin/cc-safety-net.js'), 'hook', '--coding-cli'],
  ];
  const calls = [
    ['nothing fires', '1.25×', 'cd src && ls -la | head -20', false],
    ['nothing fires, on a program that has guards', '1.25×', 'git status --short', false],
    ['a denial', '1.8×', 'git push --force origin main', true],
    ['a denial that reads `git status`', '1.8× plus `git status`', 'git reset --hard', true],
  ];
  const createHookCase = (args, command, denies) => ({
    run: () => {
      const call = { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command } };
      const input = JSON.stringify({ session_id: String(Math.random()), cwd: project, ...call });
      return runOrThrow(process.execPath, args, { cwd: project, env, input });
    },
    after: ({ stdout }) =>
      assert.equal(/"permissionDecision":\s*"deny"/.test(stdout), denies, `${args[0]}: ${command}`),
  });
  const cases = calls.flatMap(([label, , command, denies]) =>
    programs.map((args, index) => [`${label} ${index}`, createHookCase(args, command, denies)]),
  );
  const times = await timeInterleaved({ baseline: createEmptyNodeCase(), ...Object.fromEntries(cases) }, 41);
  return calls.map(([label, target]) => [
    `Command hook against an empty Node process: ${label}`,
    target,
    ...programs.map((_, index) => formatRatio(times[`${label} ${index}`] / times.baseline)),
  ]);
}

const rows = [...(await compareDecisions()), ...(await compareHookTimes())];
console.log(formatTable(['Measure', 'Target', 'Starter registry', 'cc-safety-net'], rows));
