import { listRegistries, removeRegistry } from '../../api/registries.ts';
import { LessonsError } from '../../format/errors.ts';
import { defineCommand } from '../command.ts';
import { declareFlag } from '../options.ts';
import { getSyncExitStatus, printSync } from '../print-sync.ts';

export default defineCommand({
  argumentRange: [0, 2],
  options: { project: declareFlag("Only the project's subscriptions") },
  examples: [
    ['lessons registry list', 'Subscriptions, in order of precedence'],
    ['lessons registry remove starter', 'Uninstall its items; edited ones stay'],
  ],
  async run({ words: [verb = 'list', name], project }, out) {
    if (verb === 'remove' && name) {
      const report = await removeRegistry(name, { project });
      if (report.homes.some(({ changes }) => changes.length > 0)) printSync(report, out);
      else out.result(report, () => out.line(`Unsubscribed from ${name}, which had nothing installed.`));
      return getSyncExitStatus(report);
    }
    if (verb !== 'list' || name)
      throw new LessonsError('usage', 'Use `lessons registry list` or `lessons registry remove NAME`');
    const registries = (await listRegistries()).filter(({ home }) => !project || home === 'project');
    out.result(registries, () => {
      if (registries.length === 0) out.note('No registry is subscribed. Add one with `lessons sync SOURCE`.');
      for (const { name, home, source, path, commit, installed, updates, only, except, include } of registries) {
        out.line(['bold', name], ` ${source}`, path ? ` (in ${path})` : '');
        const lists = Object.entries({ only, except, include }).flatMap(([key, list]) =>
          list?.length ? `${key} ${list.join(' ')}` : [],
        );
        out.line([
          'dim',
          `  ${[home, commit?.slice(0, 7), `${installed} installed`, updates && `updates ${updates}`, ...lists].filter(Boolean).join(', ')}`,
        ]);
      }
    });
  },
});
