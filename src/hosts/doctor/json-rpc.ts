import type { ChildProcessByStdio } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';

const TIMEOUT_MS = 15_000;

/** Initializes `server`, sends `request` and stops the server. Resolves to undefined if there is no result. */
export async function sendRequest<Result>(
  server: ChildProcessByStdio<Writable, Readable, null>,
  initializeParams: object,
  initializedMethod: string,
  request: { method: string; params: object },
): Promise<Result | undefined> {
  const lines = createInterface({ input: server.stdout, signal: AbortSignal.timeout(TIMEOUT_MS) });
  const sendMessage = (message: object): unknown =>
    server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  server.on('error', () => lines.close()).stdin.on('error', () => {});
  sendMessage({ id: 1, method: 'initialize', params: initializeParams });
  try {
    for await (const line of lines) {
      const { id, result } = JSON.parse(line);
      if (id === 2) return result;
      if (id !== 1) continue;
      sendMessage({ method: initializedMethod });
      sendMessage({ id: 2, ...request });
    }
    return undefined;
  } finally {
    server.stdin.end();
    server.kill();
  }
}
