/** A store is compacted when it has this many update packs. */
export const MAX_PACKS = 100;
/** A store is also compacted when its updates exceed the size of the first download by this margin. */
export const UPDATE_SIZE_MARGIN_BYTES = 1024 * 1024;
/** The depth of the first search for a commit that the server does not serve by id. */
export const RECENT_COMMIT_COUNT = 100;
