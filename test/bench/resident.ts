import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { LESSONS } from '../support/user.ts';
import { timeInterleaved } from './measure.ts';

/** Calls that start no process: the typed library, and a running MCP server. */
export async function measureResident({ home, env }, id, getQuery) {
  const library = createRequire(import.meta.url)('../../dist/library.cjs');
  const options = { userFolder: home, cwd: home };
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [LESSONS, 'mcp'], env, cwd: home }));
  const queries = Array.from({ length: 21 }, (_, round) => getQuery(round));
  const createToolCase = (name, input) => ({
    run: (round) => client.callTool({ name, arguments: input ?? { query: queries[round] } }),
    after: ({ isError }) => assert.ok(!isError),
  });
  const measured = await timeInterleaved(
    {
      'library: search': {
        run: (round) => library.search(queries[round], options),
        after: (results) => assert.ok(results.length),
      },
      'library: show': { run: () => library.show(id, options) },
      'library: list': { run: () => library.list(options) },
      'MCP: search': createToolCase('search'),
      'MCP: recall': createToolCase('recall'),
      'MCP: show': createToolCase('show', { id }),
    },
    queries.length,
  );
  await client.close();
  return measured;
}
