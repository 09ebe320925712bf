// Classifies a value by its own characters, without its context.

const PLACEHOLDERS = [
  // A glob or regex wildcard, as in a trigger that guards against passwords.
  /^\(?(?:\*|(?:\.|\\[wSd]|\[[^\]]+\])(?:[*+]|\{[\d,]+\})\??)\)?$/,
  /^\\?(?:\$[A-Za-z_]+\d?$|\$[A-Z_\d]+$|[$#][{(]|\$env:|…|%[\w(]+[%)]|%s$|\.\.\.)/,
  // A generated password may start with a bracket too, but seldom closes it and seldom lacks a digit.
  /^\\?(?:<.*>|\[.*\]|\{.*\}|\(.*\)|[<[{(]\D*$)/,
  /^(?:your|my|the|some|example|sample|dummy|fake|mock|test|placeholder|insert|replace|change)(?:[-_ ][a-z]+)*$/i,
  /^(?:your|my)?[-_]?(?:pass(?:word|wd)?|pwd|secret|token|(?:api[-_]?)?key|changeme|redacted|value|x-oauth-basic)$/i,
  /^(?:true|false|null|none|nil|undefined|required|optional|str|string|write|read|include|omit|same-origin)\)?$/i,
  /^(?:[\w.-]{0,24}[-_.])?(?:x{3,}|\*{3,})$|^[\w.:-]{0,40}(?:\.{3}|…)$|x{6}/i,
  /^(?:[a-z]{1,8}[-_]){0,2}your[-_ ][\w -]+$/i,
  /^[A-Z]+\d?(?:_[A-Z]+\d?)+!?$|^(?:process\.env\.\w+|String)!?$/,
];

export const isPlaceholder = (value: string): boolean =>
  value === '' || (value.length <= 200 && PLACEHOLDERS.some((placeholder) => placeholder.test(value)));

/** True for a code expression or a path, which locates a secret without containing it. */
export const isReference = (value: string): boolean =>
  /^(?:[A-Za-z_][\w.:?]*[([]|\\n|[A-Za-z_]+(?:\.[A-Za-z_]+)+\)?(?:$|[,;])|[~.]{0,2}\/[a-z.][\w.-]*(?:\/|$)|[=:-]|\w+:\/\/)/.test(
    value,
  );

/** True for a value such as `test-secret-123`, which documentation uses more often than a real account does. */
export const isSampleValue = (value: string): boolean =>
  /pass(?:word|wd)?(?![a-z])|secret|token|(?<![a-z])(?:key|test|temp)|example|abc123|123456|changeme|^(?:admin|root|guest|postgres)+\d*$/i.test(
    value,
  ) &&
  /^[a-z\d_ -]+$/.test(value) &&
  !isRandom(value);

/** The 320 most frequent letter pairs in technical English. */
const COMMON_LETTER_PAIR =
  /a[bcdfgiklmnprstuvwxy]|b[aeijlorsuy]|c[acehiklorstuy]|d[abdegilorsuy]|e[abcdefghilmnopqrstuvwxy]|f[aefilortuy]|g[aeghilnorsuy]|h[aeinorstuy]|i[abcdefgklmnoprstvxz]|j[aeosu]|k[aefilnsu]|l[adefilopstuvwy]|m[abdeilmopsuy]|n[acdefgiklmnopstuvy]|o[abcdefgijklmnoprstuvwxy]|p[adehilmoprstuy]|q[u]|r[acdefgiklmnoprstuvy]|s[acefhiklmnopstuwy]|t[acefhilmoprstuwy]|u[abcdegilmnprst]|v[aeio]|w[aehinors]|x[aceipt]|y[eilmnopstw]|z[aei]/i;

/**
 * Estimates entropy as the share of adjacent character pairs that words and identifiers seldom contain: about 0.7 in
 * random base62, 0.2 in camelCase. Shannon entropy cannot separate the two at the length of a password.
 */
export function isRandom(value: string): boolean {
  if (!/\d|[a-z][A-Z]|[A-Z]{2}[a-z]|^[a-z]{12,}$/.test(value) || !/[A-Za-z]/.test(value)) return false;
  if (/^(?=.*\d)(?=.*[a-f])(?:[\da-f]{16,}|[\da-f]{8}(?:-[\da-f]{4}){4}[\da-f]{8})$/i.test(value)) return true;
  let [pairCount, rarePairCount] = [0, 0];
  for (let index = 1; index < value.length; index++) {
    const pair = value.slice(index - 1, index + 1);
    if (/\d\d|[-_./:]/.test(pair)) continue;
    pairCount++;
    if (/[a-z][A-Z]/.test(pair) || !COMMON_LETTER_PAIR.test(pair)) rarePairCount++;
  }
  return rarePairCount >= 5 && rarePairCount / pairCount >= (/\d/.test(value) ? 0.42 : 0.5);
}

/** Technical terms that mix letters and digits. */
const TECHNICAL_TERM =
  /(?:sha|md|aes|rsa|[ehr]s|ps|utf|base|ed|argon|pbkdf|oauth|u?int|float|ipv|tls|ssl|http|rfc|iso|cve|cwe|fido|pkcs|python|win|arm|amd|auth|web|uuid|ec|bip|erc|gpt|log)[-#]?\d[\d.]*(?:id)?|(?<![a-z\d])[a-z]\d+|v\d+|[ikea]\d{1,2}[nsey]|1password|2fa|(?<![a-z])\d+-?(?:st|nd|rd|th|[mhsdkx]|ms|px|[kmg]i?b|bit|char|byte|day|hour|min)/gi;
const STRUCTURED_VALUE = /^[^a-z]*$(?<!\d.*\W)|\.[a-z]{2,5}$|^\d{4}-\d\d-\d\d|@v?\d+(?:\.|$)|\d\.\d|\$\{|%[\dA-F]{2}/;

/** True if `value` mixes letters with digits or symbols and is not a technical term, a file name or a version. */
export function isPasswordLike(value: string): boolean {
  if (value.length < 6 || value.length > 128 || !/[A-Za-z]{2}/.test(value) || isReference(value)) return false;
  return !STRUCTURED_VALUE.test(value) && /\d|[a-z][!@#$%^&*+][a-z]/i.test(value.replace(TECHNICAL_TERM, ''));
}
