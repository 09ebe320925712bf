import { type Finding, matchLessons } from '../../api/match.ts';
import { LessonsError } from '../../format/errors.ts';
import { formatQualifiedId } from '../../format/ids.ts';
import { defineCommand, EXIT } from '../command.ts';
import { declareString } from '../options.ts';
import type { Output } from '../output.ts';

const MAX_NEAR_MISSES = 10;

export default defineCommand({
  argumentRange: [0, 1],
  options: {
    command: declareString('A shell command'),
    prompt: declareString("A user's prompt"),
    path: declareString('A file that is read or written'),
    content: declareString('The text being written'),
    error: declareString('The output of a failed call'),
    edited: declareString('A file that the agent edited before it ended its turn'),
    ran: declareString('With --edited: a command that succeeded after the edit'),
  },
  examples: [
    ["lessons match 'git stash'", 'What a command would fire, and why'],
    ["lessons match --path .env --content 'KEY=1'", 'A write'],
  ],
  async run({ words: [word], command = word, prompt, path, content, error, edited, ran }, out) {
    if (word !== undefined && word !== command) throw new LessonsError('usage', 'Give one command, in quotes');
    const { matches, nearMisses, problems, warnings } = await matchLessons({
      command,
      prompt,
      path,
      content,
      error,
      edited,
      ran,
    });
    out.result(matches, () => {
      if (matches.length === 0) out.line('Nothing fires.');
      for (const found of matches) {
        printFinding(
          found.trigger === 'finish' ? 'finish' : found.action,
          found,
          `${found.form ? 'recalled for' : 'fired on'} ${JSON.stringify(found.text)}${found.reason ? `, but only ${found.action === 'pause' ? 'pauses' : 'advises'}: ${found.reason}` : ''}`,
          out,
        );
        if (found.omissionReason) out.line(['yellow', `        not injected: ${found.omissionReason}`]);
      }
      for (const found of nearMisses.slice(0, MAX_NEAR_MISSES))
        printFinding('nearly', found, `not fired: ${found.reason}`, out);
      if (nearMisses.length > MAX_NEAR_MISSES)
        out.line(['dim', `and ${nearMisses.length - MAX_NEAR_MISSES} more near misses`]);
    });
    for (const found of problems)
      out.note(['yellow', 'skipped '], `${formatQualifiedId(found)} ${found.trigger} ${found.rule}: ${found.reason}`);
    for (const warning of warnings) out.note(['yellow', 'warning '], warning);
    return problems.length + warnings.length > 0 ? EXIT.attention : EXIT.done;
  },
});

function printFinding(label: string, found: Finding, outcome: string, out: Output): void {
  out.line(
    [label === 'nearly' ? 'dim' : 'bold', label.padEnd(8)],
    ['cyan', formatQualifiedId(found)],
    '  ',
    found.title,
  );
  out.line(['dim', `        ${found.trigger} ${found.rule}`]);
  out.line(`        ${outcome}`);
}
