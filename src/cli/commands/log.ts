import { listUpdates } from '../../api/log.ts';
import { defineCommand } from '../command.ts';
import { declareFlag, declareNumber, declareString } from '../options.ts';

const MAX_LISTED_CHANGES = 40;

export default defineCommand({
  argumentRange: [0, 0],
  options: {
    registry: declareString('Only this registry'),
    project: declareFlag("Only the project's .agents"),
    limit: declareNumber('The number of entries; defaults to 20'),
  },
  examples: [['lessons log --registry team', 'What arrived from one registry, newest first']],
  async run({ registry, project, limit }, out) {
    const entries = await listUpdates({ registry, project, limit });
    out.result(entries, () => {
      if (entries.length === 0) out.note('No sync has changed an item yet.');
      for (const [index, entry] of entries.entries()) {
        const { time, home, commit, unattended, byAgent, changes, undo } = entry;
        const mode = unattended ? 'unattended' : byAgent ? 'by an agent' : 'manual';
        const details = [commit?.slice(0, 7), home === 'project' && 'project', mode].filter(Boolean).join(', ');
        if (index > 0) out.line();
        out.line(['bold', `${time.slice(0, 16).replace('T', ' ')} UTC  ${entry.registry}`], ` (${details})`);
        for (const { action, type, id, reason } of changes.slice(0, MAX_LISTED_CHANGES))
          out.line(
            '  ',
            [reason ? 'red' : 'green', action.padEnd(8)],
            ` ${id}`,
            ['dim', type === 'skill' ? ' (skill)' : ''],
            reason ? `: ${reason}` : '',
          );
        if (changes.length > MAX_LISTED_CHANGES)
          out.line(['dim', `  and ${changes.length - MAX_LISTED_CHANGES} more; --json lists them`]);
        if (undo) out.line('  Go back with: ', ['bold', undo]);
        else if (changes.some(({ action }) => action !== 'removed' && action !== 'revoked'))
          out.line(['dim', '  There is no earlier commit to go back to. `lessons archive ID` stops an item.']);
      }
    });
  },
});
