import { setFlagsFromString } from 'node:v8';
import { serveMcp } from '../../hosts/mcp/server.ts';
import { defineCommand } from '../command.ts';
import { openStdoutStream } from '../stdout.ts';

export default defineCommand({
  argumentRange: [0, 0],
  examples: [['lessons mcp', 'The command to give any MCP host']],
  async run() {
    openStdoutStream();
    // V8 would keep growing its young generation under a stream of hook calls, although they retain almost nothing.
    setFlagsFromString('--semi-space-growth-factor=1');
    serveMcp();
  },
});
