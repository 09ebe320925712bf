// The SDK's transport copies its whole buffer on each chunk, and closes when the buffer exceeds its limit. It is
// therefore given only complete lines of at most `limits.messageBytes`.
import { PassThrough, Readable } from 'node:stream';
import {
  CLIENT_CAPABILITIES_META_KEY,
  PROTOCOL_VERSION_META_KEY,
  ProtocolErrorCode,
} from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { limits } from '../../format/limits.ts';
import { createSizeLimitError, EDGE_BYTES, recoverCallPayload } from '../recover-payload.ts';

/** A request's id comes before its parameters, or after them. */
const ID_FIRST = /^\s*\{[^{]*?"id": ?(\d+|"[\w-]*")/;
const ID_LAST = /"id": ?(\d+|"[\w-]*")[^}]*\}\s*$/;
const PROTOCOL_VERSION = /"io\.modelcontextprotocol\/protocolVersion": ?"([\d-]+)"/;

export function createStdioTransport(): StdioServerTransport {
  const onOversized = (edges: string): Buffer | undefined => {
    const [, rawId] = ID_FIRST.exec(edges) ?? ID_LAST.exec(edges) ?? [];
    if (!rawId) return undefined;
    const envelope = { jsonrpc: '2.0', id: rawId.startsWith('"') ? rawId.slice(1, -1) : Number(rawId) } as const;
    const { message } = createSizeLimitError();
    // A host runs the call if its hook returns an error, so the hook tool gets the fields that can be recovered.
    const payload = recoverCallPayload(edges, message, 'PreToolUse');
    if (payload) {
      // From revision 2026-07-28, a request without these two keys is rejected.
      const [, version] = PROTOCOL_VERSION.exec(edges) ?? [];
      const versionKeys = version && { [PROTOCOL_VERSION_META_KEY]: version, [CLIENT_CAPABILITIES_META_KEY]: {} };
      const params = { name: 'hook', arguments: payload, _meta: { threadId: payload.thread_id, ...versionKeys } };
      return Buffer.from(`${JSON.stringify({ ...envelope, method: 'tools/call', params })}\n`);
    }
    void transport.send({ ...envelope, error: { code: ProtocolErrorCode.InvalidRequest, message } });
    return undefined;
  };
  const lines = Readable.from(splitLines(process.stdin, onOversized), { highWaterMark: 1 });
  // At the end of its input the SDK aborts pending requests. Without that event, the process exits once they complete.
  const input = lines.pipe(new PassThrough(), { end: false });
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: Infinity });
  return transport;
}

/** For an oversized line, passes only its first and last bytes to `onOversized`, which may return a replacement. */
async function* splitLines(
  input: AsyncIterable<Buffer>,
  onOversized: (edges: string) => Buffer | undefined,
): AsyncGenerator<Buffer> {
  let buffers: Buffer[] = [];
  let size = 0;
  for await (const chunk of input) {
    for (let from = 0, to = 0; from < chunk.length; from = to) {
      const end = chunk.indexOf('\n', from);
      to = end < 0 ? chunk.length : end + 1;
      buffers.push(chunk.subarray(from, to));
      size += to - from;
      if (size > limits.messageBytes) buffers = getEdges(Buffer.concat(buffers));
      if (end < 0) continue;
      const line = size > limits.messageBytes ? onOversized(buffers.join('')) : Buffer.concat(buffers);
      if (line) yield line;
      [buffers, size] = [[], 0];
    }
  }
}

const getEdges = (bytes: Buffer): Buffer[] => [bytes.subarray(0, EDGE_BYTES), bytes.subarray(-EDGE_BYTES)];
