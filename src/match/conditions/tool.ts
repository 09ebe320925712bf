import type { CallRule } from '../../format/item.ts';
import { Channel, hashWord } from '../index/keys.ts';
import { getToolForFile, normalizeToolName } from '../tools.ts';
import type { Condition } from './condition.ts';
import { getShellWriteKeys, seesShellWrites } from './rule-files.ts';

export const createToolCondition = (tool: string, rule: CallRule): Condition => ({
  evaluate: ({ call, file }) =>
    // A file that a shell line writes belongs to both `write` and `shell`.
    [getToolForFile(call, file), call.command && normalizeToolName(call.tool)].includes(normalizeToolName(tool))
      ? { text: call.tool }
      : undefined,
  getIndexKeys: () => [[getToolKeys(tool), ...(normalizeToolName(tool) === 'write' ? getShellWriteKeys(rule) : [])]],
  regexes: [],
  isBroad: () => isCommonTool(tool),
  description: ['uses the ', { code: tool }, ' tool'],
  covers: (other) =>
    other.tool === tool && (seesShellWrites(rule) || !seesShellWrites(other) || normalizeToolName(tool) !== 'write'),
});

export const getToolKeys = (tool: string): number[] => [hashWord(Channel.tool, normalizeToolName(tool))];

export const isCommonTool = (tool: string): boolean =>
  ['shell', 'read', 'edit', 'write'].includes(normalizeToolName(tool));
