import { fetch, type HttpClient, type PromiseFsClient } from 'isomorphic-git';
import { LessonsError } from '../../format/errors.ts';
import { createRefusalError, createTruncationError, sanitizeErrorText } from '../errors.ts';
import { type GitServer, parseErrorPacket } from './refs.ts';

/** Returns isomorphic-git's repository options. Reads prefer `files`, keyed by base name; writes go to `onWrite`. */
export type OpenRepository = (
  files?: Record<string, string | Buffer | undefined>,
  onWrite?: (name: string, bytes: Buffer) => void,
) => { fs: PromiseFsClient; gitdir: string; cache: object };

export interface PackRequest {
  wants: string[];
  /** A commit that is already stored. */
  base?: string;
  /** The number of commits per entry of `wants`. Defaults to the full history. */
  depth?: number;
}

/** Returns the raw pack. Aborts `fetch` when it writes the pack, because its indexing has no memory limit. */
export async function requestPack(
  server: GitServer,
  openRepository: OpenRepository,
  { wants, base, depth }: PackRequest,
): Promise<Buffer> {
  const { capabilities } = await server.getAdvertisement();
  let pack: Buffer | undefined;
  const onWrite = (name: string, bytes: Buffer): void => {
    if (!name.endsWith('.pack')) return;
    pack = bytes;
    throw new Error('Stopped before indexing');
  };
  const failure = await fetch({
    ...openRepository({ shallow: base }, onWrite),
    http: createPackClient(server, wants, capabilities),
    url: 'http://server/',
    ref: base ?? 'HEAD',
    remoteRef: 'HEAD',
    singleBranch: wants.length === 1,
    ...(capabilities.includes('shallow') && { depth }),
  }).catch((error: Error) => error);
  if (pack) return pack;
  throw failure instanceof LessonsError ? failure : createTruncationError('The download', failure);
}

/** Throws on an `ERR` packet or a final side-band 3 (fatal error) packet, both of which isomorphic-git discards. */
function checkPackResponse(response: Buffer, address: string): Buffer {
  if (response.length === 0) throw createRefusalError(address, 'no reason given');
  const refusal = parseErrorPacket(response, address);
  if (refusal) throw refusal;
  const bandOffset = response.lastIndexOf(3);
  if (response.toString('latin1', bandOffset - 4, bandOffset) !== formatPacketLength(response.length - bandOffset))
    return response;
  throw new LessonsError(
    'server-error',
    `${address} failed: ${sanitizeErrorText(response.toString('utf8', bandOffset))}`,
    {
      hint: 'Try again later, or ask the owner to run `git fsck`.',
    },
  );
}

/** Serves isomorphic-git a synthetic advertisement of `wants`, so the real one is not requested twice. */
function createPackClient(server: GitServer, wants: string[], capabilities: string[]): HttpClient {
  const offered = capabilities.filter((capability) => !capability.startsWith('symref='));
  const refs = wants.map((oid, index) => (index ? `${oid} refs/heads/${index}` : `${oid} HEAD\0${offered.join(' ')}`));
  const advertisement = `${formatPacketLine('# service=git-upload-pack')}0000${refs.map(formatPacketLine).join('')}0000`;
  // With thin-pack a server sends only what differs from the base, even at depth 1 and after a force-push.
  const extraCapabilities = ['thin-pack', 'no-progress'].filter((capability) => capabilities.includes(capability));
  return {
    async request({ url, body }) {
      const request = (body as unknown as Buffer[] | undefined)
        ?.join('')
        .replace(/^.{4}(.*)\n/, (_, want) => formatPacketLine([want, ...extraCapabilities].join(' ')));
      const response = request
        ? checkPackResponse(await server.uploadPack(Buffer.from(request)), server.address)
        : Buffer.from(advertisement);
      const headers = { 'content-type': 'application/x-git-upload-pack-advertisement' };
      return { url, statusCode: 200, statusMessage: 'OK', headers, body: toAsyncIterator(response) };
    },
  };
}

function formatPacketLine(text: string): string {
  return `${formatPacketLength(Buffer.byteLength(text) + 1)}${text}\n`;
}

function formatPacketLength(payloadBytes: number): string {
  return (payloadBytes + 4).toString(16).padStart(4, '0');
}

async function* toAsyncIterator(bytes: Buffer): AsyncIterableIterator<Uint8Array> {
  yield bytes;
}
