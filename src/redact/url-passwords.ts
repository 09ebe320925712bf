// People paste passwords into URLs without escaping them, so no URL parser can say where one ends.
import type { SecretMatch } from './pattern.ts';
import { isPlaceholder } from './values.ts';

/** The scheme, the user, and the rest up to a space, a closing quote or the next URL. */
const URL_WITH_COLON =
  /(https?|wss?)?:\/\/(?!\[[\da-f]*:)([^\s/:"'`]{0,256}):((?:(?!:\/\/)[^\s"'`]|["'`](?=[\w@!#%])){1,8192})/dgi;

const HOST = String.raw`(?:localhost|(?:[a-z\d-]+\.)+[a-z]{2,}|\d+(?:\.\d+){3})`;
const WHOLE_HOST = new RegExp(`^${HOST}$`, 'i');
const HOST_THEN_PATH = new RegExp(String.raw`^(?:${HOST}(?::\d+)?|[\w-]+:\d+)/`, 'i');
const HOST_THEN_QUERY = /^[a-z\d][\w-]+[.:/][\w.:/-]*[?;][a-z][\w.-]+=/i;
/** What follows an `@` in a path: a version, a branch, a commit or a digest. */
const REVISION = /^(?:v?\d+(?:\.\d+){0,2}(?![\w.:])|(?:main|master|latest|next|HEAD|[\da-f]{40})(?![\w.:/-])|sha256:)/;
/** Digits that lead to an `@` before any path or query are the start of a password. */
const PORT = /^\d{1,5}(?![\w!$%^*+=~-]|(?:[^/?]|\?(?![\w.-]{1,64}=))*@)/;
const WEB_PORT = /^(?:80|443|\d{4,5})\b/;

export function findUrlPasswords(text: string): SecretMatch[] {
  return [...text.matchAll(URL_WITH_COLON)].flatMap((match) => {
    const [, webScheme, user = '', rest = ''] = match;
    const isPort = PORT.test(rest) && (WHOLE_HOST.test(user) || (webScheme !== undefined && WEB_PORT.test(rest)));
    const password = isPort ? '' : extractPassword(user, rest);
    const [start = 0] = match.indices?.[3] ?? [];
    return isPlaceholder(password) ? [] : [{ kind: 'credential', start, end: start + password.length }];
  });
}

/** The password extends to the last `@` outside a path or query, because redacting too much is safer than a leak. */
function extractPassword(user: string, rest: string): string {
  const parts = rest.split(/@(?=[\w[${<])/);
  const hostIndex = parts.findIndex((part, index) =>
    isHostAndPath(index === 0 ? `${user}:${part}` : part, parts[index + 1], index > 0 || PORT.test(part)),
  );
  const password = parts.slice(0, hostIndex).join('@');
  // What follows a variable or `[REDACTED]` is the host, whatever comes later.
  return /^(?:\$\{?\w+\}?[/?]|(?:\$\{\w+\}|\[REDACTED\])[@/])/.test(password) ? '' : password;
}

function isHostAndPath(part: string, next: string | undefined, mayBeHost: boolean): boolean {
  if (next === undefined) return true;
  if (!mayBeHost) return false;
  const isAtSignInPath = /(?:\/|\.git)$/.test(part) || REVISION.test(next);
  return HOST_THEN_QUERY.test(part) || (HOST_THEN_PATH.test(part) && isAtSignInPath);
}
