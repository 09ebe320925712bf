import manifest from '../../package.json' with { type: 'json' };
import { LessonsError, toFailure } from '../format/errors.ts';
import { EXIT, type ExitStatus } from './command.ts';
import { COMMANDS } from './commands/index.ts';
import { Output } from './output.ts';
import { parseArguments } from './parse.ts';

/** Command names that users expect from other tools. */
const UNKNOWN_COMMAND_HINTS = new Map([
  ['install', '`lessons sync SOURCE` installs a registry, and `lessons setup` the hooks.'],
  ['update', '`lessons sync` updates the installed items.'],
  ['uninstall', '`lessons registry remove NAME` uninstalls a registry, and `lessons setup --remove` the hooks.'],
  ['remove', '`lessons archive ID` turns off an item, and `lessons registry remove NAME` uninstalls a registry.'],
  ['revoke', 'Add {"id": ID, "reason": TEXT} to the list `revoked` in the lessons.config.json of the registry.'],
]);

export async function runCommandLine(argv: string[]): Promise<ExitStatus> {
  const optionsEnd = argv.includes('--') ? argv.indexOf('--') : argv.length;
  const out = new Output(argv.slice(0, optionsEnd).includes('--json'));
  try {
    return await dispatchCommand(argv, out);
  } catch (error) {
    const failure = toFailure(error);
    out.result({ error: failure });
    for (const [index, line] of failure.message.split('\n').entries())
      out.note(['red', index === 0 ? 'error: ' : ''], line);
    if (failure.hint) out.note(failure.hint);
    if (process.env.LESSONS_DEBUG) console.error(error);
    return failure.code === 'usage' ? EXIT.usage : EXIT.failed;
  } finally {
    out.flush();
  }
}

async function dispatchCommand(argv: string[], out: Output): Promise<ExitStatus> {
  const nameIndex = argv.findIndex((word) => word !== '--json');
  const name = argv[nameIndex] ?? '--help';
  const rest = argv.toSpliced(nameIndex, 1);
  if (name === '--version' || name === '-v') {
    out.result({ version: manifest.version }, () => out.line(manifest.version));
    return EXIT.done;
  }
  if (name === 'help' && rest[0]) return dispatchCommand([rest[0], '--help'], out);
  if (['help', '--help', '-h'].includes(name)) {
    printOverview(out);
    return EXIT.done;
  }

  const listed = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (!listed) {
    const suggestion = (await import('../format/suggest.ts')).findClosestMatch(name, Object.keys(COMMANDS));
    throw new LessonsError('usage', `There is no command "${name}"`, {
      hint:
        UNKNOWN_COMMAND_HINTS.get(name) ??
        (suggestion ? `Did you mean \`lessons ${suggestion}\`?` : 'See `lessons --help`.'),
    });
  }
  const { default: command } = await listed.load();
  const parsed = await parseArguments(name, listed, command, rest);
  if ('args' in parsed) return (await command.run(parsed.args, out, COMMANDS)) ?? EXIT.done;
  out.text(parsed.help);
  return EXIT.done;
}

function printOverview(out: Output): void {
  out.line('lessons: a git-native registry for what coding agents learn');
  out.line();
  out.line('Start with `lessons sync`, then `lessons setup`.');
  for (const group of new Set(Object.values(COMMANDS).map((listed) => listed.group))) {
    out.line();
    out.line(['bold', group]);
    for (const [name, listed] of Object.entries(COMMANDS)) {
      if (listed.group === group) out.line(`  ${`${name} ${listed.usage}`.padEnd(28)}`, listed.summary);
    }
  }
  out.line();
  out.line('Each command takes --help and --json.');
}
