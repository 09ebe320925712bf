import { toNfc } from '../../format/typography.ts';
import { extractProse, type Observation } from '../observation.ts';
import { resolveCallPath } from '../paths.ts';
import { getTokenTexts } from '../shell/tokens.ts';
import { canComposePaths, canComposeWords, getWrittenPathText } from '../shell/write-hints.ts';
import { listCallTools } from '../tools.ts';
import { getMaxGramKeyCount, KeyTable } from './key-table.ts';
import { Channel, foldText, hashTextTokens, hashWord } from './keys.ts';

/** Returns the keys that `observations` have. `filter` is the filter section of the index. */
export function collectObservedKeys(observations: readonly Observation[], filter: Int32Array): KeyTable {
  const wordKeys = new Set<number>();
  const texts: [channel: Channel, folded: Uint8Array][] = [];
  const addWord = (channel: Channel, word = ''): unknown => wordKeys.add(hashWord(channel, word));
  const addText = (channel: Channel, text: string): void => {
    addWord(channel);
    texts.push([channel, foldText(text)]);
  };
  for (const observation of observations) {
    const prose = extractProse(observation);
    if (prose) addText(Channel.prose, prose);
    if (observation.kind === 'start') addWord(Channel.start);
    if (observation.kind === 'end') addWord(Channel.start, 'end');
    if (observation.kind === 'failure') addText(Channel.failure, prose);
    if (observation.kind !== 'call') continue;
    const command = toNfc(observation.command ?? '');
    for (const tool of listCallTools(observation)) addWord(Channel.tool, tool);
    if (command) {
      addWord(Channel.line);
      // Conditions on the line use the n-grams of the prose channel, so that a long line is scanned once.
      if (command !== prose) addText(Channel.prose, command);
      const tokenTexts = getTokenTexts(command);
      for (const key of new Set(hashTextTokens(tokenTexts.join(' ')))) wordKeys.add(key);
      // The words that quote removal joins, for `args`.
      for (const text of tokenTexts) if (text && text !== command) addText(Channel.prose, text);
      if (canComposeWords(command)) addWord(Channel.expansion);
      const writtenPathText = getWrittenPathText(command, observation);
      if (writtenPathText !== undefined) {
        addText(Channel.path, writtenPathText);
        if (canComposePaths(command)) addWord(Channel.expansion, 'path');
      }
    }
    for (const { path, content } of observation.files ?? []) {
      addText(Channel.path, resolveCallPath(path, observation));
      if (content !== undefined) addText(Channel.content, content);
    }
  }
  const maxKeyCount = texts.reduce((sum, [, folded]) => sum + getMaxGramKeyCount(folded), wordKeys.size);
  const table = new KeyTable(maxKeyCount, filter);
  for (const [channel, folded] of texts) table.addGrams(channel, folded);
  for (const key of wordKeys) table.add(key);
  return table;
}
