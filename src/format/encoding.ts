/** Two ASCII code units at the start, or a byte-order mark and a later line feed, in either byte order. */
const UTF16_PATTERN = /^\ufffd{0,2}(?:[\t-~]\0[\t-~]\0|\0[\t-~]\0[\t-~])|^\ufffd{2}(?!\0\0).{0,512}?(?:\n\0|\0\n)/s;

/**
 * Names the cause for an error message if `text`, decoded as UTF-8, came from a UTF-16 file, as Windows PowerShell
 * writes by default. The result follows a subject: "The file is UTF-16, not UTF-8".
 */
export function describeUtf16(text: string): string | undefined {
  return UTF16_PATTERN.test(text) ? 'is UTF-16, not UTF-8' : undefined;
}
