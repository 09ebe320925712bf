import { LessonsError } from '../../format/errors.ts';
import { limits } from '../../format/limits.ts';
import { createGitRequiredError, createTruncationError } from '../errors.ts';
import type { HttpClient } from '../http/client.ts';
import { type GitRemote, parseAdvertisement, parseErrorPacket } from './refs.ts';

const SERVICE_HEADER_BYTES = '001e# service=git-upload-pack\n0000'.length;
const DUMB_REF_LIST = /^[0-9a-f]{40,64}\trefs\//;

export function createHttpRemote(address: string, client: HttpClient): GitRemote {
  let baseUrl = address;
  return {
    async fetchAdvertisement() {
      const { url, body } = await client.request(`${address}/info/refs?service=git-upload-pack`, {
        headers: { 'cache-control': 'no-cache' },
        maxBytes: limits.manifestBytes,
      });
      const refusal = parseErrorPacket(body, address);
      if (refusal) throw refusal;
      if (DUMB_REF_LIST.test(body.toString('latin1', 0, 100)))
        throw createGitRequiredError(`${address} uses git's dumb HTTP protocol`);
      if (body.toString('latin1', 4, 29) !== '# service=git-upload-pack')
        throw new LessonsError('not-found', `${address} is not a git repository`, { hint: 'Check the address.' });
      // The service header and the ref list each end with a flush packet.
      if (body.length <= SERVICE_HEADER_BYTES || body.subarray(-4).toString() !== '0000')
        throw createTruncationError(`The ref advertisement from ${address}`);
      // A moved repository redirects only this first request.
      baseUrl = url.origin + url.pathname.replace(/\/info\/refs$/, '');
      const advertisement = parseAdvertisement(body);
      if (advertisement.capabilities.includes('object-format=sha256'))
        throw createGitRequiredError(`${address} is a SHA-256 repository`);
      return advertisement;
    },
    async uploadPack(body) {
      const headers = {
        'content-type': 'application/x-git-upload-pack-request',
        accept: 'application/x-git-upload-pack-result',
      };
      return (await client.request(`${baseUrl}/git-upload-pack`, { headers, body, maxBytes: limits.downloadBytes }))
        .body;
    },
  };
}
