// The stock lunr index, for third-party clients. The command never reads it; docs/publishing.md says why.
import lunr from 'lunr';
import { computeSha256 } from '../format/digest.ts';
import { getItemKey, type Item } from '../format/item.ts';

/** Increment whenever the same items would serialize to different bytes. */
const LUNR_FORMAT_VERSION = 1;

/** lunr's trimmer takes quadratic time in the length of a token, and nobody searches for one this long. */
const OVERLONG_TOKEN = /\S{129,}/g;

export function getLunrKey(segmentKey: string): string {
  return computeSha256(`lunr ${lunr.version} ${LUNR_FORMAT_VERSION} ${segmentKey}`);
}

/** Returns the JSON that `lunr.Index.load` accepts. It uses only lunr's default pipeline, and omits archived items. */
export function buildLunrIndex(items: readonly Item[]): Uint8Array {
  const index = lunr((builder) => {
    builder.ref('ref');
    for (const field of ['id', 'title', 'description', 'tags', 'keywords']) builder.field(field);
    for (const item of items.filter(({ status }) => status !== 'archived')) {
      builder.add({
        ref: getItemKey(item),
        id: toFieldText([item.id]),
        title: toFieldText([item.title]),
        description: toFieldText([item.description]),
        tags: toFieldText(item.tags),
        keywords: toFieldText(item.match.keywords ?? []),
      });
    }
  });
  return Buffer.from(JSON.stringify(index));
}

/** lunr splits only at whitespace and hyphens, so the parts of `git/stash` or `tool:git` are added after the whole. */
function toFieldText(values: readonly string[]): string {
  const text = values.join(' ').replace(OVERLONG_TOKEN, '');
  return text.replace(/\S+/g, (token) => (/[/:]/.test(token) ? `${token} ${token.replace(/[/:]/g, ' ')}` : token));
}
