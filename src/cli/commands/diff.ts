import { type DiffOptions, diffSyncedItem } from '../../api/diff.ts';
import type { ItemDiff } from '../../sync/diff-home.ts';
import { defineCommand, EXIT } from '../command.ts';
import { declareFlag } from '../options.ts';
import type { Output } from '../output.ts';
import { formatProgress } from '../print-sync.ts';

const LOCAL_LABELS = {
  modified: 'differs',
  mode: 'has another executable bit',
  missing: 'is not here',
  extra: 'is your own',
};

const INCOMING_LABELS = {
  added: 'is added',
  modified: 'changes',
  mode: 'gets another executable bit',
  removed: 'is removed',
};

export default defineCommand({
  argumentRange: [0, 1],
  options: {
    project: declareFlag("Look only in the project's .agents"),
    offline: declareFlag('Compare with the last download instead of fetching'),
  },
  examples: [
    ['lessons diff', 'Every incoming change, and your edits'],
    ['lessons diff stash-untracked', 'Any unambiguous suffix of an id is accepted'],
  ],
  async run({ words: [id], project, offline }, out) {
    const options: DiffOptions = { project, offline, onProgress: (progress) => out.progress(formatProgress(progress)) };
    const result = id === undefined ? await diffSyncedItem(undefined, options) : await diffSyncedItem(id, options);
    const items = 'items' in result ? result.items : [result];
    out.result(result, () => {
      if (result.summary) out.text(result.summary);
      if (items.length === 0) out.line('Nothing is incoming, and you have edited no synced item.');
      for (const [index, item] of items.entries()) {
        if (index > 0 || result.summary) out.line();
        printItem(item, id === undefined, out);
      }
      const commands = new Set(
        items.flatMap(({ incoming }) =>
          incoming ? `lessons sync${incoming.needsUpdate ? ' --project --update' : ''}` : [],
        ),
      );
      for (const command of commands) out.note(`Install with \`${command}\`.`);
    });
    for (const error of result.errors) out.failure('warning', error, `${error.registry} is shown as last downloaded: `);
    return EXIT.done;
  },
});

function printItem({ registry, id, files, incoming }: ItemDiff, hasHeading: boolean, out: Output): void {
  const name = `${registry}:${id}`;
  if (incoming)
    out.line(['cyan', name], `: ${incoming.change} upstream${files.length > 0 ? ', and yours differs' : ''}`);
  else if (files.length === 0) out.line(`${name} is the registry's version.`);
  else if (hasHeading) out.line(['cyan', name], ': edited here');
  if (incoming?.revoked) out.line(['red', 'The installed version is revoked'], `: ${incoming.revoked}`);
  for (const { path, change, patch } of incoming?.files ?? []) {
    if (patch) out.patch(patch);
    else out.line(['bold', path], ` ${INCOMING_LABELS[change]}`);
  }
  for (const { path, change, patch } of files) {
    if (patch) out.patch(patch);
    else out.line(['bold', path], ` ${LOCAL_LABELS[change]}`);
  }
}
