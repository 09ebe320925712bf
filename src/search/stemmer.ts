import lunr from 'lunr';

const STEMMABLE = /^[a-z]{3,}$/;

/** Stemming is the slowest step of indexing, and the buckets of a registry share most of their words. */
const stemCache = new Map<string, string>();
const MAX_CACHED_STEMS = 100_000;

/** Returns the index term for `word`: its Porter stem if it is lowercase ASCII, otherwise `word` itself. */
export function stemWord(word: string): string {
  let term = stemCache.get(word);
  if (term === undefined) {
    term = STEMMABLE.test(word) ? lunr.stemmer(new lunr.Token(word, {})).toString() : word;
    if (stemCache.size === MAX_CACHED_STEMS) stemCache.clear();
    stemCache.set(word, term);
  }
  return term;
}

export function isStopWord(word: string): boolean {
  return !lunr.stopWordFilter(new lunr.Token(word, {}));
}
