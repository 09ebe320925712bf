/** What a wrapper runs. */
export type InnerCommand = (
  | {
      words: string[];
      /** The index at which the wrapper's own words end. */
      from: number;
      /** The index of `words` among the wrapper's words. Defaults to `from`. */
      start?: number;
    }
  /** Shell source in the wrapper's arguments. */
  | { script: string }
  /** Shell source on standard input. */
  | { readsStdin: true }
) & {
  isRemote?: boolean;
  /** The working directory, relative to that of the wrapper. */
  directory?: string;
};
