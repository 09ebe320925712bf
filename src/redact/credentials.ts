// Credentials that entropy cannot find: self-identifying formats, and syntax in which even a dictionary word is a password.
import { compileRegex, type Pattern } from './pattern.ts';
import { isPasswordLike, isRandom, isReference } from './values.ts';

const PASSWORD_NAME =
  '(?:pass(?:word|wd|phrase|code)|(?<![a-z])pass|(?<=[A-Z]{2})(?<!BY|COM)PASS|[_;-]pwd?|secret(?:_key)?)';
/** `&`, `;` and `,` belong to an unquoted value, unless they end it or another setting follows. */
const UNQUOTED = String.raw`[^\s"'\x60&;,]+(?:[&;,](?!\\|[\w.-]{1,40}(?: \w{1,16})?[=:])[^\s"'\x60&;,]+){0,16}`;
const QUOTED = String.raw`\\"([^"\n]{1,4096}?)\\"|"((?:[^"\\\n]|\\.){1,4096})"|'([^'\n]{1,4096})'`;
const VALUE = String.raw`(?:${QUOTED}|(?:\\?["'])?(${UNQUOTED}))`;
/** The arguments between a program and its password option. */
const ARGUMENTS = String.raw`\b(?:(?! && )[^\n|;]){0,200}?`;

const definePattern = (source: string, flags: string, accepts?: Pattern['accepts']): Pattern => ({
  kind: 'credential',
  regex: compileRegex(source, flags),
  accepts,
});

function isAssignedLiteral(value: string, match: RegExpExecArray): boolean {
  if (match.at(-1) === undefined)
    return !/^\s|:\/\/|[$#]\{|\{\{|\b(?:password|must|required)\b.*[ |]| password/i.test(value);
  if (isReference(value) || value.length < 4) return false;
  const { input, index, 0: assignment, 1: operator } = match;
  const line = input.slice(Math.max(0, index - 80), index + assignment.length + 1);
  // An unquoted word is a literal in a shell or YAML, but a variable or a type in code.
  if (operator === '=')
    return !/[(,] ?\w+=[\w.]+[,)]?.?$|^ +[a-z_]+=[\w.]+,$/m.test(line) && !/^[a-z_.]+[)\]}]/.test(value);
  return (
    operator === ': ' &&
    /(?:^|\n)[ \t-]*[\w.-]*(?:[Pp]ass|PASS|SECRET)\w*: (?!bool|bytes|text|number)[a-z][a-z_-]*[\r\n]?$/.test(line)
  );
}

// biome-ignore format: one pattern per line
export const CREDENTIAL_PATTERNS: Pattern[] = [
  definePattern(String.raw`(-----BEGIN[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?:\s|\\[nr]){1,40}(?:[\w+/=]{16,}|[\w+/]{1,15}=*(?=(?:\s|\\[nr]){1,40}-----END)|(?:Proc-Type|DEK-Info): \S+))+(?:(?:\s|\\[nr]){0,40}-----END[A-Z ]{0,40}-----)?)`, ''),
  definePattern(String.raw`(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*|(?:AIza|glpat-|hf_|[sr]k_(?:live|test)_|whsec_|pypi-|ya29\.|dop_v1_|sk-|gh[pousr]_|github_pat_|SG\.[\w-]{22}\.|xox[a-z]-)[\w-]{20,})`, '', (value) => value.split(/[-_.]/).some(isRandom)),
  definePattern(String.raw`://([\w-]{24,1024})(?::x-oauth-basic|:)?@\w`, '', isRandom),
  definePattern(String.raw`(?<![^\s"'\x60=(])(?!mailto:)[\w.-]{1,64}:(?!//)([^\s"'\x60]{1,256})@(?:tcp\(|unix\(|localhost\b|\d{1,3}(?:\.\d{1,3}){3}|[\w.-]{1,128}:\d{2,5}\b)`, 'i', (value) => !value.includes('://')),
  definePattern(String.raw`(?<= )\w{1,64}/([^\s"'\x60/]{6,128})(?:@[\w.-]| (?:to|for|as) (?:log|sign))`, '', (value) => /[A-Z]/.test(value) && isPasswordLike(value) || isRandom(value)),
  definePattern(String.raw`\bauthorization\W{1,6}(?:bearer|basic|token) {1,4}([\w.~+/=-]{8,})`, 'i', (value) => !/^[a-z_-]+$/.test(value)),
  definePattern(String.raw`\bcookie: {0,4}[\w.-]{1,64}=([^\n"'\x60]+)`, 'i'),
  definePattern(String.raw`\bcurl\b(?:[^\n|;]|\\\n){0,400}? (?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])(?:"[^\s:"]{1,256}:([^"\n]{1,4096})"|'[^\s:']{1,256}:([^'\n]{1,4096})'|["']?[^\s:"']{1,256}:${VALUE})`, ''),
  definePattern(String.raw`\b(?:(?:mysql\w{0,8}|mariadb|7z[az]?|unrar)${ARGUMENTS} -p|(?:sshpass|\w{2,8} login|mongo(?:sh|dump|restore)?(?= ))${ARGUMENTS} -p ?|redis-cli${ARGUMENTS} -a |(?:sqlcmd|unzip)${ARGUMENTS} -P ?|ldap[a-z]{3,8}${ARGUMENTS} -w |smbclient${ARGUMENTS} -U ?[\w.\\/-]{1,64}%|pass(?:in|out|word)? pass:|login \S{1,256}\s{1,16}password (?=\S+$))${VALUE}`, 'm', (value) => !/^(?:\d+:\d+|-[a-zA-Z]|--[a-z-]+)$/.test(value)),
  definePattern(String.raw`\becho (?:-n )?${VALUE} ?\| ?(?:sudo -S|(?:sudo )?chpasswd|${ARGUMENTS}--password-stdin)`, '', (value) => !value.includes('$')),
  definePattern(String.raw`(?:\bIDENTIFIED(?: WITH \w{1,40})? BY|(?:\b(?:with|login|encrypted|the|and|(?:USER|ROLE) \w{1,64}) |--)password|ConvertTo-SecureString(?: -String)?) (?:${QUOTED})`, 'i'),
  definePattern(String.raw`\b(?:pass(?:word|phrase|code)|pin)(?: (?:for|of)(?: \S{1,64}){1,4}?)? (?:is|was)(?: now)? (?:["'\x60“]([\p{L}\d][\p{L}\d !#-]{3,127})["'\x60”]|(\d{4,}|[a-z]{3,}(?:-[a-z]{4,}){3,}|[a-z]{15,})(?=$|[\n,;)]|\.(?!\d)))`, 'iu', (value, [statement]) => !/^pin/.test(statement) || /^\d+$/.test(value)),
  definePattern(String.raw`<[\w:.-]{0,32}?${PASSWORD_NAME}>([^\s<]{1,4096})</`, 'i'),
  definePattern(String.raw`${PASSWORD_NAME}(?:\\?["']\]?)?([ \t]{0,4}(?::=|=>|[:=])[ \t]{0,4})${VALUE}`, 'i', isAssignedLiteral),
];
