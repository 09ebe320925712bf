// Runs the matcher in a worker, which the page can terminate if a regular expression times out.
import { explainTryInput, type TryExplanation } from '../shared/explain-input.ts';
import type { TryInput } from '../shared/try-input.ts';
import { fetchJson } from './fetch-data.ts';

export interface MatchRequest {
  dataUrl: string;
  input: TryInput;
  /** 1-based sequence numbers of the regular expression searches that timed out in earlier attempts. */
  timedOutSearches: number[];
}

export type WorkerMessage = { searching: number | undefined } | { explanation: TryExplanation | undefined };

const sendMessage = (message: WorkerMessage): void => postMessage(message);

addEventListener('message', async ({ data: { dataUrl, input, timedOutSearches } }: MessageEvent<MatchRequest>) => {
  let searchCount = 0;
  const runSearch = <T>(search: () => T): T => {
    if (timedOutSearches.includes(++searchCount)) throw new Error('the regular expression timed out');
    sendMessage({ searching: searchCount });
    try {
      return search();
    } finally {
      sendMessage({ searching: undefined });
    }
  };
  const explanation = await explainTryInput(input, (name) => fetchJson(dataUrl, name), runSearch).catch(
    () => undefined,
  );
  sendMessage({ explanation });
});
