import { limits } from './limits.ts';

// Each pattern is tested against one path segment.
const INVALID_SEGMENTS: [RegExp, string][] = [
  [/^$/, 'is absolute or has an empty name'],
  [/^\.\.?$/, 'has a "." or ".." name'],
  [/^(\.git|git~\d)$/i, 'has a name that git reserves'],
  [
    /[\p{Cc}\p{Cs}\u200c-\u200f\u202a-\u202e\u2066-\u206f\ufeff\ufffd]/u,
    'has a control, invisible or undecodable character',
  ],
  [/\\/, 'has a backslash, which is a separator on Windows'],
];
const INVALID_WINDOWS_SEGMENTS: [RegExp, string][] = [
  ...INVALID_SEGMENTS,
  [/[<>:"|?*]/, 'has one of < > : " | ? *, which Windows refuses'],
  [/[. ]$/, 'has a name that ends in a dot or a space, which Windows drops'],
  [/^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)/i, 'has a name that Windows reserves for a device'],
];

/** Returns why the `/`-separated relative `path` is unsafe on `platform`. A path that is safe on Windows is safe on all. */
export function getPathError(path: string, platform: 'win32' | 'linux' = 'win32'): string | undefined {
  if (Buffer.byteLength(path) > limits.pathBytes) return `is longer than ${limits.pathBytes} bytes`;
  const segments = path.split('/');
  if (segments.length > limits.pathDepth) return `is more than ${limits.pathDepth} directories deep`;
  const invalidSegments = platform === 'win32' ? INVALID_WINDOWS_SEGMENTS : INVALID_SEGMENTS;
  for (const name of segments) {
    if (Buffer.byteLength(name) > 255) return 'has a name longer than 255 bytes';
    for (const [pattern, reason] of invalidSegments) if (pattern.test(name)) return reason;
  }
  return undefined;
}

/** Returns a key that is equal for two paths that a case- and normalization-insensitive file system treats as one. */
export function foldPath(path: string): string {
  return path.normalize('NFC').toUpperCase().toLowerCase();
}

/** Returns the parent directories of a `/`-separated path, outermost first. */
export function listParentPaths(path: string): string[] {
  const parents: string[] = [];
  for (let end = path.indexOf('/'); end !== -1; end = path.indexOf('/', end + 1)) parents.push(path.slice(0, end));
  return parents;
}
