import { describeUtf16 } from '../format/encoding.ts';
import { LessonsError, toFailure } from '../format/errors.ts';
import { formatBytes, limits } from '../format/limits.ts';

/** Reads standard input as UTF-8. Stops reading and throws `too-large` as soon as it exceeds `maxBytes`. */
async function readStdin(maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let byteCount = 0;
  for await (const chunk of process.stdin) {
    byteCount += chunk.length;
    if (byteCount > maxBytes) throw new LessonsError('too-large', `Standard input is over ${formatBytes(maxBytes)}`);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/** Reads standard input as one JSON object. */
export async function readStdinObject(): Promise<object> {
  const json = await readStdin(limits.lessonInputBytes);
  const encodingError = describeUtf16(json);
  if (encodingError) throw new LessonsError('bad-lesson', `The input ${encodingError}`);
  try {
    const parsed: unknown = JSON.parse(json);
    if (parsed?.constructor === Object) return parsed;
  } catch (error) {
    // The parser quotes the input, which may contain a secret.
    const position = /at position \d+/.exec(toFailure(error).message)?.[0];
    throw new LessonsError('bad-lesson', `The input is not JSON${position ? ` ${position}` : ''}`);
  }
  throw new LessonsError('bad-lesson', 'The input is not one JSON object');
}
