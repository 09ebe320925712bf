import { compileRegex, type Pattern } from './pattern.ts';

/** After these programs, `user@host` is an account on a server. */
const REMOTE_LOGIN = /\b(?:ssh|ssh-copy-id|sftp|mosh) (?:-\S+ (?:[^\s-]\S* )?)*$/;

export const PERSONAL_DATA_PATTERNS: Pattern[] = [
  {
    kind: 'email',
    prefilter: /@[\w-]{1,63}\.\w/,
    regex: compileRegex(
      String.raw`(?<![\p{L}\d._%+-]|://(?:[^\s/]{0,256}:)?)([\p{L}\d._%+-]{1,64}@(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24})(?![\w-]|:[\w~/])`,
      'iu',
    ),
    accepts: (value, { input, index }) =>
      !REMOTE_LOGIN.test(input.slice(Math.max(0, index - 80), index)) &&
      !/^(?:git|no-?reply|user|you(?:r[\w.-]*)?)@|[@.](?:example|test|acme|domain|myapp|(?:my|your)?-?company|your[a-z-]+|gserviceaccount)\.(?:com|org|net|co\.uk)$|\.(?:example|test|invalid|local|png|jpe?g|svg|webp|gif|service|patch|tgz|js|ts|json)$/i.test(
        value,
      ),
  },
  {
    kind: 'home-path',
    regex: compileRegex(
      String.raw`(?:(?<![\w.~}/-])|(?<=file://|\\[nt]|\s-[A-Z]))((?:(?:/mnt)?/[a-z](?=/Users)|/var(?=/home))?/(?:home|Users)/[\p{L}\d_](?:[\p{L}\d._@-]{0,62}[\p{L}\d_])?|[A-Za-z]:[\\/]{1,2}Users[\\/]{1,2}(?:[\p{L}\d._-]{1,64}(?: [\p{L}\d._-]{1,64}){1,2}(?=\\)|[\p{L}\d._-]{1,64}))`,
      'u',
    ),
    accepts: (value) => !/[\\/](?:user(?:name)?|you|me|name|shared|public|runner|linuxbrew|node)$/i.test(value),
  },
];
