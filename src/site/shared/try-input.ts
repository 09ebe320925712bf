// Input of the "Try it" page. It is stored in the URL fragment, which browsers do not send to the server.
import type { Example, ExampleState } from '../../format/generated/lesson.ts';
import { listExampleFiles } from '../../match/state.ts';

/** An example as form fields, and the project and home directories. `files` has one line per file: its path, then optionally `: ` and its text. */
export type TryInput = Omit<Exclude<Example, string>, 'state'> &
  Partial<Record<keyof ExampleState | 'root' | 'home', string>>;

export const TRY_PAGE = 'try.html';
/** The value of `files` for a project that has none. An empty field means that the files are not known. */
const NO_FILES = '(none)';

export function toTryInput(example: Example): TryInput {
  if (typeof example === 'string') return { command: example };
  const { state: { files, ...state } = {}, ...input } = example;
  const lines = listExampleFiles(files ?? []).map(({ path, content }) =>
    content ? `${path}: ${content.replaceAll('\n', '\\n')}` : path,
  );
  const stateFields = Object.fromEntries(Object.entries(state).map(([key, value]) => [key, String(value)]));
  return { ...input, ...stateFields, ...(files && { files: lines.join('\n') || NO_FILES }) };
}

export function toExample({ files, branch, cwd, dirty, os, root, home, ...input }: TryInput): Example {
  const parseFile = (line: string): { path: string; content: string } => {
    const [path = '', ...parts] = line.split(': ');
    return { path: path.trim(), content: parts.join(': ').replaceAll('\\n', '\n') };
  };
  const state: ExampleState = {
    files: files === NO_FILES ? [] : files?.split('\n').map(parseFile),
    branch: branch?.trim(),
    cwd: cwd?.trim(),
    dirty: dirty === undefined ? undefined : dirty === 'true',
    os: os as ExampleState['os'],
  };
  return { ...input, state };
}

export const toUrlFragment = (input: TryInput): string => `#${new URLSearchParams(Object.entries(input))}`;
