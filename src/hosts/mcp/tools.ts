import type { Tool } from '@modelcontextprotocol/server';
import * as z from 'zod';
// Not through api/index.ts, which loads them at the first call: an upgrade may have replaced their files by then.
import { recallLessons } from '../../api/recall.ts';
import { searchLibrary } from '../../api/search.ts';
import { showItem } from '../../api/show.ts';
import { KINDS } from '../../capture/lesson-input.ts';
import { LessonsError } from '../../format/errors.ts';
import { formatQualifiedId } from '../../format/ids.ts';
import { resolveWorkspace } from '../../home/paths.ts';
import { readSettings } from '../../home/settings.ts';
import { readFreshView } from '../../library/view.ts';
import { frameLessons, type LessonText } from '../../match/frame.ts';
import { runCommand } from '../run-command.ts';

interface ModelTool {
  definition: Tool;
  call(input: unknown, cwd: string): Promise<string>;
}

/** Below the size at which hosts truncate a tool's result. */
const MAX_RESULT_BYTES = 36_000;

function defineTool<Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  run: (input: z.infer<z.ZodObject<Shape>>, cwd: string) => Promise<string>,
  { writes = false } = {},
): ModelTool {
  const schema = z.object(shape);
  const { $schema: _, ...inputSchema } = z.toJSONSchema(schema, { io: 'input' });
  return {
    definition: {
      name,
      description,
      inputSchema: inputSchema as Tool['inputSchema'],
      annotations: { readOnlyHint: !writes, ...(writes && { destructiveHint: false }), openWorldHint: false },
    },
    async call(input, cwd) {
      const { data, error } = schema.safeParse(input);
      if (!data) throw new LessonsError('usage', z.prettifyError(error as z.ZodError));
      const workspace = resolveWorkspace({ cwd });
      if (!readSettings(workspace).enabled) return 'Lessons are switched off.';
      // A search in a child process rebuilds the caches, so that this process does not retain that memory.
      if (!writes && !readFreshView(workspace)) await runCommand(['search', 'lessons'], '', cwd);
      return (await run(data, cwd)) || 'Nothing matches.';
    },
  };
}

function frameItems(items: (Omit<LessonText, 'path'> & { id: string; path: string | null })[]): string {
  const texts = items.map((item) => ({ ...item, source: formatQualifiedId(item), path: item.path ?? 'not installed' }));
  return frameLessons(texts, MAX_RESULT_BYTES).text;
}

const query = z.string().describe('Plain words, a command or an error message');
const limit = z.number().int().min(1).max(50).optional().describe('The most results');

const addTool = defineTool(
  'add',
  'Save a lesson for later conversations: a mistake that would recur and its fix, or something that the user asks you to remember.',
  {
    summary: z.string().describe('The mistake or the rule, in at most 120 characters'),
    problem: z.string().optional().describe('What went wrong, and why'),
    error: z.string().optional().describe('The error line, verbatim, if a call failed'),
    solution: z.string().describe('What to do instead'),
    trigger: z.string().optional().describe('The shortest command, file pattern, tool or error that shows it coming'),
    tags: z.array(z.string()).optional(),
    kind: z.enum(KINDS).optional(),
    priority: z.number().int().min(1).max(10).optional(),
  },
  async (lesson, cwd) => {
    const output = await runCommand(['add', '--stdin', '--by-agent', '--json'], JSON.stringify(lesson), cwd);
    const { error, id, path, retain, occurrences, advice } = JSON.parse(
      output || '{"error":{"message":"`lessons add` timed out"}}',
    );
    if (!error) return JSON.stringify({ id, path, retain, occurrences, advice });
    throw new LessonsError('not-saved', `Not saved: ${error.message}`, {
      hint: `${error.hint ?? ''} If you cannot correct that, go on with the task.`,
    });
  },
  { writes: true },
);

/** `add` is hidden while capture is off. Invalid settings must not hide the other tools. */
export function listEnabledTools(): ModelTool[] {
  try {
    if (readSettings(resolveWorkspace()).capture !== 'off') return TOOLS;
  } catch {
    // Each tool call reports the invalid settings.
  }
  return TOOLS.filter((tool) => tool !== addTool);
}

export const TOOLS = [
  defineTool(
    'search',
    'Search lessons and skills. Gives the id, title and a snippet of each.',
    { query, limit, type: z.enum(['lesson', 'skill']).optional(), tag: z.string().optional() },
    async ({ query, limit, type, tag }, cwd) => {
      const results = await searchLibrary(query, { cwd, limit, type, tags: tag ? [tag] : undefined });
      return frameItems(results.map((result) => ({ ...result, body: result.snippet })));
    },
  ),
  defineTool(
    'recall',
    'Get the few lessons that best fit a task or an error, in full.',
    { query, limit },
    async ({ query, limit }, cwd) => (await recallLessons(query, { cwd, limit })).text,
  ),
  defineTool(
    'show',
    'Read one lesson or skill in full.',
    { id: z.string().describe('As search gives it') },
    async ({ id }, cwd) => frameItems([await showItem(id, { cwd, acceptedOnly: true })]),
  ),
  addTool,
];
