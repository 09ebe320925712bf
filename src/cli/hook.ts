import { readSync, writeFileSync } from 'node:fs';
import { hasCode, LessonsError, toFailure } from '../format/errors.ts';
import { limits } from '../format/limits.ts';
import type { Payload } from '../hosts/adapter.ts';
import { handleHookPayload } from '../hosts/hook.ts';
import { loadAdapter } from '../hosts/registry.ts';
import { decodeJson } from '../hosts/tool-call.ts';

/** Handles the payload on stdin. Never throws, because some hosts treat any failure as a denial. */
export async function runHook(hostName: string): Promise<void> {
  try {
    if (hostName === 'background-sync') return await (await import('../hosts/background-sync.ts')).syncInBackground();
    // An unknown `hostName` is reported before stdin is read.
    const { callEventName } = await loadAdapter(hostName);
    const startedAt = Date.now() - 1000 * process.uptime();
    const output = await handleHookPayload(hostName, await readPayload(callEventName), { startedAt });
    if (output) writeFileSync(1, output);
  } catch (error) {
    const { message, hint = '' } = toFailure(error);
    console.error(`lessons: ${message}. ${hint}`.trim());
  }
}

async function readPayload(callEventName: string): Promise<Payload> {
  const chunks: Uint8Array[] = [];
  const decodeChunks = (): string => new TextDecoder().decode(Buffer.concat(chunks));
  try {
    if (!(await readStdin(chunks))) throw (await import('../hosts/recover-payload.ts')).createSizeLimitError();
    const payload = decodeJson<Payload>(decodeChunks());
    if (payload) return payload;
    const hint = 'To try a lesson by hand, run `lessons match`.';
    throw new LessonsError('usage', "A hook takes its host's JSON on stdin", { hint });
  } catch (error) {
    const reason = hasCode(error, 'usage') ? 'The payload is not valid JSON' : toFailure(error).message;
    const { recoverCallPayload } = await import('../hosts/recover-payload.ts');
    const payload = recoverCallPayload(decodeChunks(), reason, callEventName);
    if (payload) return payload;
    throw error;
  }
}

/** Appends stdin to `chunks`. Stops and returns false once it exceeds `limits.messageBytes`. */
async function readStdin(chunks: Uint8Array[]): Promise<boolean> {
  let byteCount = 0;
  const appendChunk = (chunk: Uint8Array): boolean => {
    chunks.push(chunk);
    byteCount += chunk.length;
    return byteCount <= limits.messageBytes;
  };
  try {
    for (let size = 1; size > 0; ) {
      const chunk = Buffer.allocUnsafe(64 * 1024);
      size = readSync(0, chunk);
      if (!appendChunk(chunk.subarray(0, size))) return false;
    }
  } catch (error) {
    // `process.stdin` takes milliseconds to initialize, so it is used only for a non-blocking pipe.
    if (!hasCode(error, 'EAGAIN', 'EOF')) throw error;
    for await (const chunk of process.stdin) if (!appendChunk(chunk)) return false;
  }
  return true;
}
