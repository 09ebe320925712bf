// Finds credentials in any syntax: each token is scored by its own entropy and by the words around it.
import type { SecretMatch } from './pattern.ts';
import { isPasswordLike, isPlaceholder, isRandom, isSampleValue } from './values.ts';

const SECRET_WORD =
  /(?<!by|com)pass(?!e[sd]|ing|ive)|pwd?\b|secret|token(?!s\b|iz)|cred(?!it)|key|bearer|auth(?!ors?\b)|session|cookie|sig(?:n|\b)|salt|hmac|crypt|hook|\b(?:pat|psk|pin|dsn)\b/i;
const LOGIN_WORD = /\blog\w{0,4}[ -]?(?:in|on)\b|user|admin|root|connect/i;
const CREDENTIAL_CONTEXT = new RegExp(`${SECRET_WORD.source}|${LOGIN_WORD.source}|account`, 'i');
const RESOURCE = '(?:account|user|tenant|project|subscription|org|workspace|namespace|cluster)(?:[ -]?name)?';
/** An option or variable whose value names a resource, as in `account=` and `--tenant`. */
const RESOURCE_LABEL = new RegExp(String.raw`(?:\b${RESOURCE}=|--(?:\w+-)?${RESOURCE} )["']?$`, 'i');
/** The usual form of an account number or a resource id. */
const UPPER_CASE_CODE = /^[A-Z\d]{4,12}(?:-[A-Z\d]{4,6}){0,2}$/;
/** A word for "password" that introduces the value, as in "password for staging is". */
const PASSWORD_LABEL =
  /(?:(?<!by|com)pass(?:word|wd|phrase|wort)?|pwd?|secret(?! $)|kennwort|contraseña|senha|пароль|密[码碼]|口令|パスワード|비밀번호)(?:(?: \w+){0,5} (?:is|was|ist|es|to|be|now)| value| str(?:ing)?|\W+value)?\W{0,8}$/i;
/** A short option or an environment variable. */
const ARGUMENT_PREFIX = /(?: -[a-zA-Z] |\b[A-Z][A-Z\d_]+ ?[=:] ?)["']?$/;
/** A label directly before a value that is random but public. */
const PUBLIC_LABEL =
  /\b(?:commit|sha\d*|md5|hash|digest|checksum|integrity|rev(?:ision)?|ref|version|[gu]?u?id|sid|address|etag|nonce|fingerprint|thumbprint|(?:public|publishable|site|cache|sort|partition|primary|idempotency|ssh) ?(?:key ?(?:token)?|rsa|ed25519)|base64)s?[^\w,]{0,6}$|@$/i;
const REVISION_PREFIX = /\b(?:in|at|of|since|from|by|after|before|git(?: [\w-]+){1,3}) \W?$/i;
const PUBLIC_VALUE =
  /^(?:sha\d+-|0x[\da-f]{1,40}$|pk_|#[\da-f]{6,8}$|\+?%[A-Za-z][-%]|\$\w+\$$|[\w.-]+\/[\w.-]+#\d+$|\$2[aby]\$|[~.]{0,2}\/[a-z]+\/)|@[\da-f]{40}$|\.[a-z]{2,5}$|\.\.\./i;
const DIGEST_OR_UUID = /^@?(?:[\da-f]{7,12}|[\da-f]{40}|[\da-f]{64}|[\da-f]{8}-[\da-f-]{27})$/i;
const CONTEXT_LENGTH = 100;

/** Text between white space, quotes and non-Latin characters. */
const CHUNK = /[!#-&(-_a-~À-ž]{6,}/g;
/** Skips plain words, which are most of any text. */
const CANDIDATE_CHUNK = /\d|[A-Za-z][A-Z]|[a-z]{12}|[A-Za-z][!@#$%^&*+][a-z]/;
const TOKEN = /(?:[\w!#$%^*+~.@?/À-ž-]|&(?![\w.-]{1,40}=))+(?:={1,2}(?![\w=]))?/g;
const URL_TOKEN = /[\w%+~.!*^-]+/g;

export function scanValues(text: string): SecretMatch[] {
  return splitTokens(text).flatMap(([start, end]) => {
    const kind = end - start >= 6 && classifyToken(text, start, end);
    return kind ? [{ kind, start, end }] : [];
  });
}

/** Returns token ranges. Adjacent fragments that are not words are joined, because a password may contain delimiters. */
function splitTokens(text: string): [start: number, end: number][] {
  const ranges: [number, number][] = [];
  for (const { 0: chunk, index: chunkStart } of text.replace(/\\[nt]/g, '  ').matchAll(CHUNK)) {
    if (!CANDIDATE_CHUNK.test(chunk)) continue;
    const isUrl = /:\/\/\w/.test(chunk);
    let openRange: [number, number] | undefined;
    for (const { 0: token, index } of chunk.matchAll(isUrl ? URL_TOKEN : TOKEN)) {
      // Excludes an option's dash, Markdown emphasis and a sentence's period.
      const start = chunkStart + index + (/^(?:-|\*\*)/.exec(token)?.[0].length ?? 0);
      const end = chunkStart + index + token.replace(/(?:\*\*)?(?:(?<!\.)\.)?$/, '').length;
      const isSeparate = isUrl || isWord(token);
      if (openRange && !isSeparate) openRange[1] = end;
      else ranges.push([start, end]);
      openRange = isSeparate ? undefined : ranges.at(-1);
    }
  }
  return ranges;
}

const isWord = (token: string): boolean =>
  /^[$@/-]{0,2}[A-Za-z_][A-Za-z_./?-]+$/.test(token) && /[a-z]{3}|[A-Z]{3}|id/.test(token) && !isRandom(token);

function classifyToken(text: string, start: number, end: number): SecretMatch['kind'] | undefined {
  const value = text.slice(start, end);
  const hasHighEntropy = isRandom(value) || (value.match(/[A-Za-z\d]{16,}/g) ?? []).some(isRandom);
  if (!(hasHighEntropy || isPasswordLike(value)) || isPlaceholder(value) || PUBLIC_VALUE.test(value)) return undefined;
  const before = getPrecedingContext(text, start);
  const [after = ''] = text.slice(end, end + CONTEXT_LENGTH / 2).split('\n', 1);
  if (isCodeExpression(value, before, after) || PUBLIC_LABEL.test(before)) return undefined;

  // Commit ids and UUIDs are common and public, so only the words directly before one count.
  const isIdentifier = DIGEST_OR_UUID.test(value);
  const context = isIdentifier ? before.slice(-CONTEXT_LENGTH / 3) : `${before} ${after}`;
  const isLabelled = PASSWORD_LABEL.test(before) || /^\S? (?:is|as|for) (?:\w+ ){1,2}password/.test(after);
  const hasContext =
    isLabelled || CREDENTIAL_CONTEXT.test(context) || ARGUMENT_PREFIX.test(text.slice(Math.max(0, start - 40), start));
  if (isIdentifier && REVISION_PREFIX.test(before)) return undefined;
  if (isIdentifier && !hasContext)
    return value.length >= 36 && CREDENTIAL_CONTEXT.test(before + after) ? 'doubtful' : undefined;
  // These are more often resource ids than credentials, and a credential would make a trigger invalid.
  const isResourceId =
    !isLabelled &&
    !SECRET_WORD.test(context) &&
    ((RESOURCE_LABEL.test(before) && !after.startsWith(':')) ||
      (UPPER_CASE_CODE.test(value) && !LOGIN_WORD.test(context)));
  const contextualKind = isResourceId ? 'doubtful' : 'credential';
  if (hasHighEntropy) {
    const isUrlPath = /:\/\/\S*\/$/.test(before) && !/hook/i.test(before);
    if (hasContext && !isUrlPath) return contextualKind;
    return /[A-Za-z\d]{11}|^[^/]*[!#$%^&*+@][^/]*$/.test(value) && /\d|^\w{20}/.test(value) ? 'doubtful' : undefined;
  }
  // A word with digits is usually an identifier, so it needs a label, or capitals and more digits or a symbol.
  const isCompoundName = /[-_./:,;=]/.test(value) && !/[a-z].*[!%^&*+@]/.test(value);
  const hasPasswordShape = !isCompoundName && /[A-Z]/.test(value) && /\d.*\d|[!@#$%^&*+]/.test(value);
  if (isLabelled || (hasPasswordShape && hasContext)) return isSampleValue(value) ? 'doubtful' : contextualKind;
  return hasPasswordShape && /[!#$%^&*]/.test(value) ? 'doubtful' : undefined;
}

/** True for a name that is called, indexed or assigned to, and for brackets around only words and numbers. */
function isCodeExpression(value: string, before: string, after: string): boolean {
  if (/^(?:[([\\]| ?=[^=]|:\/\/)/.test(after) || before.endsWith('\\')) return true;
  return /[[(\]{}|\\<>,]/.test(value) && !/[A-Za-z\d]{4}/.test(value.replace(/[A-Z]?[a-z]{3,}|\d{2,}|[A-Z]{3,}/g, ' '));
}

/** Returns the line before `start`, with identifiers split into words. A value on a continuation line gets the previous line too. */
function getPrecedingContext(text: string, start: number): string {
  const [line = '', previousLine = ''] = text
    .slice(Math.max(0, start - CONTEXT_LENGTH), start)
    .split('\n')
    .reverse();
  const isContinuation = /^\W*(?:(?:value|default)\W*)?$/i.test(line) || previousLine.endsWith('\\');
  return (isContinuation ? `${previousLine} ${line}` : line).replace(/_|(?<=[a-z])(?=[A-Z])/g, ' ');
}
