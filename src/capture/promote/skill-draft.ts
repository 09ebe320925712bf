import type { Item } from '../../format/item.ts';
import { serializeItem } from '../../format/write-item.ts';
import { formatPhrase } from '../../match/conditions/index.ts';
import { describeWhen } from '../../match/conditions/when.ts';
import { truncateText } from '../words.ts';

interface Promotable {
  item: Item;
  body: string;
}

export function renderSkillDraft(name: string, lessons: Promotable[]): string {
  const subjects = lessons.map(({ item }) => (item.description || item.title).replace(/\.$/, '')).join('; ');
  const conditions = [...new Set(lessons.flatMap(({ item }) => describeTriggers(item)))];
  const description = `${truncateText(subjects, 600)}.${conditions.length > 0 ? ` Use when ${truncateText(conditions.join(', or '), 400)}.` : ''}`;
  const sections = lessons.map((lesson) => renderSection(lesson, lessons.length > 1));
  const title =
    lessons.length > 1 ? [`# ${name.replaceAll('-', ' ').replace(/^./, (first) => first.toUpperCase())}`] : [];
  return serializeItem({ name, description }, [...title, ...sections].join('\n\n'));
}

/** A host selects a skill by its description, so the triggers are described there. */
function describeTriggers({ match: { calls = [], keywords = [] }, scope }: Item): string[] {
  const scopeClause = scope.length > 0 ? ` in the project ${scope.join(' or ')}` : '';
  return [
    ...calls.flatMap(({ command, path }) =>
      command ? `running ${[command].flat().join(' or ')}` : path ? `working on ${[path].flat().join(' or ')}` : [],
    ),
    ...keywords.map((phrase) => `the task mentions "${phrase}"`),
  ].map((condition) => condition + scopeClause);
}

function renderSection({ item, body }: Promotable, isOneOfSeveral: boolean): string {
  const scopeNote = item.scope.length > 0 ? `This holds only in the project ${item.scope.join(' or ')}.\n\n` : '';
  const whenNote = item.when
    ? `This holds only when ${formatPhrase(describeWhen(item.when), (text) => `\`${text}\``)}.\n\n`
    : '';
  const section = `# ${item.title}\n\n${scopeNote}${whenNote}${body.trim().replace(/^# .*\s*/, '')}`;
  let inCode = false;
  const demoteHeading = (marker: string): string => {
    if (!marker.startsWith('#')) inCode = !inCode;
    return marker.startsWith('#') && !inCode ? `#${marker}` : marker;
  };
  return isOneOfSeveral ? section.replace(/^(?: {0,3}(?:```|~~~)|#{1,5} )/gm, demoteHeading) : section;
}
