import { HOOK_HOST_NAMES } from '../../hosts/registry.ts';
import { defineCommand } from '../command.ts';
import { runHook } from '../hook.ts';

export default defineCommand({
  argumentRange: [1, 1],
  examples: [['lessons hook claude < payload.json', `HOST is one of ${HOOK_HOST_NAMES.join(', ')}`]],
  async run({ words: [host = ''] }) {
    await runHook(host);
  },
});
