import { listDueLessons, promoteLessons } from '../../api/promote.ts';
import { LessonsError } from '../../format/errors.ts';
import { defineCommand, EXIT } from '../command.ts';
import { declareFlag, declareString } from '../options.ts';
import { formatCount } from '../output.ts';

export default defineCommand({
  argumentRange: [0, Infinity],
  options: {
    name: declareString("The skill's name. Defaults to the first lesson's"),
    install: declareFlag('Install the skill, unless one has its name'),
    project: declareFlag("With --install: in the project's .agents"),
    due: declareFlag('List playbooks, and lessons seen three times'),
  },
  examples: [
    ['lessons promote tag-first changelog --name release', 'Draft one skill from two lessons'],
    ['lessons promote tag-first changelog --name release --install', 'Install that draft, with any edits of yours'],
  ],
  async run({ words: ids, name, install, project, due }, out) {
    if (Boolean(due) === ids.length > 0)
      throw new LessonsError('usage', 'Name the lessons to promote, or list them with --due');
    if (due) {
      const lessons = await listDueLessons();
      out.result(lessons, () => {
        if (lessons.length === 0) out.note('Nothing is due.');
        out.table(
          lessons.map(({ source, id, kind, occurrences, title }) => [
            ['cyan', `${source}:${id}`],
            kind === 'playbook' ? kind : `seen ${formatCount(occurrences, 'time')}`,
            title,
          ]),
        );
      });
      return EXIT.done;
    }
    const promoted = await promoteLessons(ids, { name, install, project });
    out.result(promoted, () => {
      if (promoted.installed)
        return out.line(['green', 'Installed '], ['cyan', promoted.name], ['dim', ` in ${promoted.path}`]);
      out.text(promoted.text);
      out.line();
      out.line(`${promoted.edited ? 'Your edited draft stays' : 'The draft is'} in ${promoted.path}`);
      out.line('Edit it there if you like, then run this again with --install.');
    });
  },
});
