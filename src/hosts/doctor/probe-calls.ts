// Derives tool calls that the guards of a workspace deny.
import type { Example } from '../../format/generated/lesson.ts';
import type { CallRule } from '../../format/item.ts';
import { getMainFile } from '../../format/layout.ts';
import { readItem } from '../../format/read-item.ts';
import type { Workspace } from '../../home/paths.ts';
import { listProjects } from '../../home/projects.ts';
import { getEnforcedGuards, getQualifiedId, withAllLessons } from '../../library/guards/coverage.ts';
import type { LibraryEntry } from '../../library/library.ts';
import { createStateLoader, getMatchOptions } from '../../library/match-candidates.ts';
import { matchEntries } from '../../match/match.ts';
import { isInScope } from '../../match/scope.ts';
import { parseToolCall, type ToolCallFields } from '../tool-call.ts';

export interface ProbeCall {
  fields: ToolCallFields;
  /** The qualified id of the guard that denies the call. Absent for `UNREADABLE_CALL`. */
  guardId?: string;
}

/** Any active guard pauses a call whose input cannot be read. */
const UNREADABLE_CALL: ProbeCall = { fields: { tool_name: 'shell', tool_input: { command: 0 } } };

/** Returns one call for the user's guards and one for the project's. Returns none if no guard is installed. */
export async function listProbeCalls(workspace: Workspace): Promise<ProbeCall[]> {
  return await withAllLessons(workspace, async (lessons) => {
    const { project } = getMatchOptions(workspace);
    const guards = (getEnforcedGuards(lessons.filter(({ path }) => path !== null)) as LibraryEntry[]).filter(
      ({ item }) => isInScope(item, project),
    );
    const calls: ProbeCall[] = [];
    for (const home of ['user', 'project']) {
      const homeGuards = guards.filter(({ origin }) => origin.home === home);
      const call = await findDeniedCall(workspace, homeGuards);
      if (call) calls.push(call);
    }
    return calls.length === 0 && guards.length > 0 ? [UNREADABLE_CALL] : calls;
  });
}

async function findDeniedCall(workspace: Workspace, guards: LibraryEntry[]): Promise<ProbeCall | undefined> {
  const directories = { cwd: workspace.cwd, root: workspace.project?.root, home: workspace.user.root };
  const options = getMatchOptions(workspace);
  for (const guard of guards) {
    const { item, origin, projectLevels } = guard;
    const loadState = createStateLoader(workspace, projectLevels, options.loadState);
    const root = listProjects(workspace)[origin.level ?? 0]?.home.root;
    const { examples } = readItem({ type: 'lesson', id: item.id, main: getMainFile(item).path }, guard.readMarkdown());
    const candidates = [
      ...(examples?.fires ?? []).flatMap((example) => toCalls(example)),
      ...(item.match.calls ?? []).flatMap((rule) => toCalls(toExample(rule, root), rule.tool)),
    ];
    for (const fields of candidates) {
      const observation = { ...parseToolCall(fields), ...directories };
      const { matches } = await matchEntries([{ item, data: null, loadState }], [observation], options);
      if (matches.some(({ action, unevaluated }) => action !== 'advise' && !unevaluated))
        return { fields, guardId: getQualifiedId(guard) };
    }
  }
  return undefined;
}

/** The result may not match `rule`, whose regexes are ignored. */
function toExample({ command, path: globs }: CallRule, root = '.'): Example {
  const path = [globs]
    .flat()[0]
    ?.replace(/\{([^,}]*)[^}]*\}/g, '$1')
    .replace(/\*+|\?/g, 'x');
  if (command) return [[command].flat()[0], path].filter(Boolean).join(' ');
  return { path: path?.startsWith('/') ? path : `${root}/${path ?? 'x'}` };
}

/** Every adapter accepts the canonical tool names. Copilot's file tools have their own argument names. */
function toCalls(example: Example, tool?: string): ToolCallFields[] {
  if (typeof example === 'string') return [{ tool_name: 'shell', tool_input: { command: example } }];
  const { command, path, content } = example;
  if (command !== undefined) return toCalls(command);
  if (path === undefined && content === undefined) return [];
  const tool_input = { file_path: path ?? 'x', path: path ?? 'x', content, file_text: content };
  return (tool ? [tool] : ['write', 'edit', 'read']).map((tool_name) => ({ tool_name, tool_input }));
}
