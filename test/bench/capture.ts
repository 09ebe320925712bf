import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readLesson } from '../../src/capture/lesson-file.ts';
import { matchEntries } from '../../src/match/match.ts';
import { ShellLine } from '../../src/match/shell/line.ts';
import { readShellCalls } from '../../src/transcripts/transcript.ts';
import {
  createFailedCall,
  createSuccessfulCall,
  LOGS,
  renderConversationFiles,
  renderLessonBlock,
  toJsonLines,
} from '../capture/support.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { createUser, LESSONS } from '../support/user.ts';
import { formatMs, formatTable, measurePeakMemory, runOrThrow, timeInterleaved } from './measure.ts';

const TOTAL_BYTES = 100e6;

export async function measureCapture(dataDirectory?: string): Promise<string> {
  const commandsDir = dataDirectory && join(dataDirectory, 'commands');
  const logs = commandsDir ? readdirSync(commandsDir).filter((name) => name.endsWith('.jsonl')) : [];
  const calls = logs.flatMap((name) => [...readShellCalls(join(commandsDir, name))]);
  const sections = [await measureScan(calls.length > 0 ? calls : generateCalls())];
  if (dataDirectory) sections.push(await listCorrections(dataDirectory), await compareImport(dataDirectory, calls));
  return sections.join('\n\n');
}

const generateCalls = () =>
  Array.from({ length: 2000 }, (_, n) =>
    n % 14
      ? createSuccessfulCall(`sed -n '${n},+9p' src/a.py`, `    value = compute(${n})\n`.repeat(16))
      : createFailedCall(`pytest -k case${n}`, 'Traceback\nKeyError: 1'),
  );

/** Generates transcripts of 100 calls each, rotating among the hosts. They contain only calls, unlike real ones. */
async function measureScan(calls) {
  const home = createTempDirectory();
  let conversations = 0;
  for (let bytes = 0; bytes < TOTAL_BYTES; conversations++) {
    const from = (conversations * 100) % calls.length;
    const steps = [
      { user: 'Fix the bug' },
      ...calls.slice(from, from + 100),
      { agent: renderLessonBlock({ trigger: `frob task${conversations % 50}` }) },
    ];
    const files = renderConversationFiles(steps, {
      host: Object.keys(LOGS)[conversations % 3],
      id: `c${conversations}`,
      cwd: '/srv/app',
    });
    writeFiles(home, files);
    bytes += Buffer.byteLength(Object.values(files).join(''));
  }
  const scan = (env = {}) =>
    runOrThrow(process.execPath, [LESSONS, 'scan', '--json'], { cwd: home, env: { ...createUser(home).env, ...env } });
  const resetState = () => writeFiles(home, { '.agents': null });
  const appendCall = () =>
    appendFileSync(join(home, '.claude/projects/app/c0.jsonl'), toJsonLines(LOGS.claude([createSuccessfulCall('ls')])));
  const bytesRead = {};
  const createCase = (name, before) => ({
    before,
    run: () => scan(),
    after: ({ stdout }) => (bytesRead[name] = JSON.parse(stdout).bytes),
  });
  const steps = { 'First scan': resetState, 'Nothing new': undefined, 'One more call': appendCall };
  const times = await timeInterleaved(
    Object.fromEntries(Object.entries(steps).map(([name, before]) => [name, createCase(name, before)])),
    3,
  );
  resetState();
  const memory = await measurePeakMemory(scan);
  const rows = Object.keys(steps).map((name) => [name, bytesRead[name].toLocaleString('en'), formatMs(times[name])]);
  return `${formatTable([`Scan of ${conversations} transcripts`, 'Bytes read', 'Time'], rows)}\n\nThe first scan peaks at ${memory} MB.`;
}

async function listCorrections(dataDirectory) {
  const user = createUser();
  await user.lessons('scan', join(dataDirectory, 'transcripts'), join(dataDirectory, 'commands'));
  const rows = (await user.json('review'))
    .filter(({ tier }) => tier === 2)
    .map(({ problem, solution }) => [problem, solution]);
  return `Tier 2 gives ${rows.length} candidates on the real transcripts and commands.\n\n${formatTable(['Failure', 'Correction'], rows)}`;
}

/** The plugin's regular expressions are the reference. Scopes are cleared, so that every lesson is evaluated. */
async function compareImport(dataDirectory, calls) {
  const file = join(dataDirectory, 'lessons/lessons-learned/lesson-manifest.json');
  const originals = Object.values(JSON.parse(readFileSync(file, 'utf8')).lessons);
  const user = createUser();
  const { lessons } = await user.json('import', file);
  const errors = (await user.json('validate', user.agents)).diagnostics.filter(({ severity }) => severity === 'error');
  const entries = lessons.map(({ path }, data) => ({
    item: { ...readLesson(readFileSync(path, 'utf8')).item, scope: [] },
    data,
  }));
  const counts = {
    'Fire in both': 0,
    'Only the original, in a here-document or comment': 0,
    'Only the original, elsewhere': 0,
    'Only ours': 0,
  };
  const [both, hidden, missed, extra] = Object.keys(counts);
  for (const { command } of calls) {
    const ours = new Set(
      (await matchEntries(entries, [{ kind: 'call', tool: 'Bash', command }])).matches.map(({ data }) => data),
    );
    for (const [index, original] of originals.entries()) {
      if (!matchesOriginalRule(original, command)) counts[extra] += Number(ours.has(index));
      else if (ours.has(index)) counts[both]++;
      else
        counts[matchesOriginalRule(original, (await new ShellLine(command).masked(false)).visible) ? missed : hidden]++;
    }
  }
  const blocks = entries.filter(({ item }) => item.action === 'block').length;
  const summary = `Import: ${lessons.length} of ${originals.length} lessons, ${errors.length} errors, ${blocks} that block.`;
  return `${summary}\n\n${formatTable([`Lesson and command pairs, of ${calls.length} commands`, 'Count'], Object.entries(counts))}`;
}

function matchesOriginalRule({ toolNames, commandMatchTarget, commandRegexSources }, command) {
  if (!toolNames.includes('Bash')) return false;
  const stripQuotedText = (text, quote) =>
    text.replace(new RegExp(`${quote}(?:\\\\.|[^\\\\${quote}])*${quote}`, 'g'), quote + quote);
  const text = commandMatchTarget === 'executable' ? ['"', "'"].reduce(stripQuotedText, command) : command;
  return commandRegexSources.some(({ source, flags }) => new RegExp(source, flags).test(text));
}
