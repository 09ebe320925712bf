// Evaluates a lesson on its examples. `lessons match` also uses `toObservations`: its options have an example's shape.
import type { Example, Examples } from '../format/generated/lesson.ts';
import type { Item } from '../format/item.ts';
import { type Explanation, explainEntries, type MatchInput } from './match.ts';
import type { Call, Observation } from './observation.ts';
import { type CallDirectories, DEFAULT_HOME } from './paths.ts';
import type { TimeoutRunner } from './search-text.ts';
import { createExampleState, EXAMPLE_ROOT, getExampleDirectory } from './state.ts';

const HOME_DIRECTORY = /(?<=^|[\s"'=<>])(?:(?:\/home|\/Users|[A-Za-z]:[\\/]Users)[\\/]\w[\w.-]*|\/root(?![\w.-]))/;
const NO_BREAK_SPACE = /[\xa0\u2007\u202f]/;

export interface ExampleResult {
  expected: keyof Examples;
  /** The index in the `expected` list. */
  index: number;
  example: Example;
  passed: boolean;
  /** What fired, or why nothing did. */
  reason: string;
}

export function toObservations(example: Example, directories: CallDirectories = {}): Observation[] {
  const { command, prompt, path, content, error, edited, ran } =
    typeof example === 'string' ? ({ command: example } as Exclude<Example, string>) : example;
  const observations: Observation[] = [];
  if (command !== undefined) observations.push({ kind: 'call', tool: 'shell', command, ...directories });
  if (path !== undefined || content !== undefined) {
    // An example names no tool, so it represents each tool that could access the file in that way.
    for (const tool of content === undefined ? ['read', 'write', 'edit'] : ['write', 'edit']) {
      observations.push({ kind: 'call', tool, files: [{ path: path ?? '', content }], ...directories });
    }
  }
  if (prompt !== undefined) observations.push({ kind: 'prompt', text: prompt });
  if (error !== undefined) observations.push({ kind: 'failure', text: error, command });
  if (edited !== undefined) {
    const calls: Call[] = [{ kind: 'call', tool: 'edit', files: [{ path: edited }], ...directories }];
    if (ran !== undefined) calls.push({ kind: 'call', tool: 'shell', command: ran, ...directories });
    observations.push({ kind: 'end', calls });
  }
  return observations;
}

/** Returns the home directory that an absolute path in `example` is in, such as `/Users/ana`, or else a default. */
export function inferHomeDirectory(example: Example): string {
  const text = typeof example === 'string' ? example : [example.path, example.edited, example.command].join('\n');
  return HOME_DIRECTORY.exec(text)?.[0] ?? DEFAULT_HOME;
}

/** Evaluates `entries` on `example`, in the state that the example gives. */
export function explainExample<Data>(
  entries: readonly MatchInput<Data>[],
  example: Example,
  runWithTimeout?: TimeoutRunner,
  { root, home = inferHomeDirectory(example) }: Pick<CallDirectories, 'root' | 'home'> = {},
): Promise<Explanation<Data>> {
  const state = typeof example === 'string' ? undefined : example.state;
  const directories = { root: root ?? EXAMPLE_ROOT, home, cwd: getExampleDirectory(state, root) };
  const options = { runWithTimeout, loadState: () => createExampleState(state, root) };
  return explainEntries(entries, toObservations(example, directories), options);
}

/** Examples test only the triggers, so the lesson's status and scope are ignored. */
export async function runExamples(
  item: Item,
  examples: Examples,
  runWithTimeout?: TimeoutRunner,
): Promise<ExampleResult[]> {
  const entries = [{ item: { ...item, status: 'active', scope: [] }, data: null }];
  const results: ExampleResult[] = [];
  for (const expected of ['fires', 'quiet'] as const) {
    for (const [index, example] of (examples[expected] ?? []).entries()) {
      const { matches, nearMisses, problems } = await explainExample(entries, example, runWithTimeout);
      const [match, problem] = [matches[0], problems[0]];
      const hit = problem ?? match ?? nearMisses[0];
      const outcome = problem?.reason ?? (match ? `fired on ${JSON.stringify(match.text)}` : hit?.reason);
      const passed = !problem && Boolean(match) === (expected === 'fires');
      const hint = !passed && NO_BREAK_SPACE.test(JSON.stringify(example)) ? '; the example has a no-break space' : '';
      const reason = (hit ? `${hit.trigger} ${hit.rule}: ${outcome}` : 'no trigger matches') + hint;
      results.push({ expected, index, example, passed, reason });
    }
  }
  return results;
}
