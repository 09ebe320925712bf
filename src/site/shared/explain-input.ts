// The evaluation behind "Try it": the hook's matcher and selector, on the site's data files.
import { formatQualifiedId } from '../../format/ids.ts';
import { explainExample, inferHomeDirectory } from '../../match/examples.ts';
import { explainSelection, type SelectionExplanation } from '../../match/explain-selection.ts';
import type { MatchInput } from '../../match/match.ts';
import { expandHome, resolvePath } from '../../match/paths.ts';
import type { TimeoutRunner } from '../../match/search-text.ts';
import type { Injectable } from '../../match/select.ts';
import { EXAMPLE_ROOT } from '../../match/state.ts';
import { BODIES_PER_FILE, getBodyFileName, type ItemLink, TRIGGERS, type TriggerData } from './data.ts';
import { DEFAULT_SETTINGS } from './default-settings.ts';
import { type TryInput, toExample } from './try-input.ts';

/** `root` and `home` are the directories that were assumed. */
export type TryExplanation = SelectionExplanation<ItemLink> & { root: string; home: string };

export async function explainTryInput(
  input: TryInput,
  loadJson: <Value>(name: string) => Promise<Value>,
  runWithTimeout?: TimeoutRunner,
): Promise<TryExplanation> {
  const { registryName, entries } = await loadJson<TriggerData>(TRIGGERS);
  const example = toExample(input);
  const home = resolvePath('/', input.home?.trim() || inferHomeDirectory(example));
  const root = input.root && resolvePath('/', expandHome(input.root.trim(), home));
  const explanation = await explainExample(entries, example, runWithTimeout, { root, home });

  const matchedPages = new Set(explanation.matches.map(({ data }) => data.page));
  const loadBody = async (page: string, index: number): Promise<[string, string]> => {
    const bodies = await loadJson<string[]>(getBodyFileName(Math.floor(index / BODIES_PER_FILE)));
    return [page, bodies[index % BODIES_PER_FILE] as string];
  };
  const bodyByPage = new Map(
    await Promise.all(
      entries.flatMap(({ data: { page } }, index) => (matchedPages.has(page) ? loadBody(page, index) : [])),
    ),
  );
  // The qualified id and the installed path count towards `injectionBudgetBytes`.
  const toInjectable = ({ item: { type, id }, data }: MatchInput<ItemLink>): Injectable => {
    const source = formatQualifiedId({ source: registryName, id });
    const body = bodyByPage.get(data.page) as string;
    return type === 'skill'
      ? { key: `skill:${source}`, source, path: `${home}/.agents/skills/${id}/SKILL.md`, body }
      : { key: source, source, path: `${home}/.agents/lessons/${registryName}/${id}.md`, body };
  };
  return { ...explainSelection(explanation, DEFAULT_SETTINGS, toInjectable), root: root ?? EXAMPLE_ROOT, home };
}
