// Names the programs of a command line for statistics. Loading the shell parser would add a quarter to a hook's run
// time, and a wrong name here costs at most one outcome. Never use this to decide a denial.

/** A here-document with the rest of the text, a quoted string, a comment, or a redirect of a descriptor. */
const NON_COMMAND_TEXT = /<<.*|"[^"]*"|'[^']*'|(?<!\S)#[^\n]*|[<>]&|&>/gs;
/** What can precede a program: an assignment, an option, a number, a keyword or a wrapper. */
const PREFIX_WORD =
  /^(\w+=.*|-.*|[\d.]+[smh]?|[!{}]?|if|then|elif|else|fi|while|until|do|done|sudo|env|time|timeout|nohup|nice|exec|command)$/;
const HELPER_PROGRAM = /^(cd|pushd|popd|export|set|source|for|echo|printf|true|sleep|head|tail|tee|cat|wc|sort|grep)$/;

/** Omits helpers such as `cd` and `tail`, unless the line has nothing else. */
export function listProgramNames(line: string): string[] {
  const names = line
    .replace(NON_COMMAND_TEXT, '_')
    .replace(/\\\r?\n/g, ' ')
    .split(/[;&|\n()`]+/)
    .flatMap((command) => command.split(/\s+/).find((word) => !PREFIX_WORD.test(word)) ?? [])
    .map((path) => path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1))
    .filter((name) => /^[a-z][\w.+-]*$/i.test(name));
  const main = names.filter((name) => !HELPER_PROGRAM.test(name));
  return main.length > 0 ? main : names;
}
