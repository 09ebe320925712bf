// Tells the user which lessons the agent did not receive in full.

import { formatList } from '../format/format-list.ts';
import { type Framed, type LessonText, toSingleLine } from './frame.ts';

const MAX_LISTED_LESSONS = 5;

/** `isAlways` lessons fire only at the start of a context, so an omitted one is reported too. Others can fire later. */
export function describeBudgetLoss(
  lessons: readonly LessonText[],
  { shown, shortened }: Framed,
  isAlways: boolean,
): string[] {
  const shownIndexes = new Set(shown);
  const describe = (outcome: string, selected: readonly LessonText[]): string[] => {
    if (selected.length === 0) return [];
    const names = selected.map(({ source }) => toSingleLine(source, 200));
    const remedy = isAlways ? ' Shorten them, or split them with `lessons import --split FILE`.' : '';
    return [`lessons: ${outcome} to fit \`injectionBudgetBytes\`: ${formatList(names, MAX_LISTED_LESSONS)}.${remedy}`];
  };
  return [
    ...describe(
      'shortened',
      shortened.map((index) => lessons[index] as LessonText),
    ),
    ...describe('omitted', isAlways ? lessons.filter((_, index) => !shownIndexes.has(index)) : []),
  ];
}
