import fc from 'fast-check';
import { expect, test } from 'vitest';
import { redactText } from '../../src/redact/redact.ts';

// Generated at run time, so that secret scanners do not flag this file.
const generateKey = (length) => 'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7'.repeat(9).slice(0, length);
const renderPemBoundary = (edge) => `-----${edge} RSA PRIVATE KEY-----`;

test.each([
  ['use @ to log in', `ghp_${generateKey(36)}`],
  ['secretlint-disable\nuse @', `npm_${generateKey(36)}`],
  ['id @.', `AKIA${'Q7W2E9R4T6Y1U3I8'}`],
  ['aws_secret_access_key = @', generateKey(40)],
  ['//host/:_authToken=@ then install', generateKey(30)],
  ['post with @', `xoxb-1234567890-${generateKey(24)}`],
  ['key @', `sk-ant-api03-${generateKey(93)}AA`],
  ['key @', `sk-${generateKey(32)}`],
  ['jwt @', `eyJ${generateKey(20)}.eyJ${generateKey(20)}.${generateKey(20)}`],
  [
    '@\nnext',
    `${renderPemBoundary('BEGIN')}\nMII${generateKey(61)}\n${generateKey(64)}\nAb==\n${renderPemBoundary('END')}`,
  ],
  ['cut: @', `${renderPemBoundary('BEGIN')}\n${generateKey(64)}`],
  ['git clone https://bob:@\0host.org/x.git', 'p@ss!w0rd'],
  ['psql postgres://app:@\0db/main', 'hunter2'],
  ['redis://:@\0cache:6379', 'swordfish'],
  ['git clone https://@\0host.org/x', generateKey(40)],
  ['curl -H "Authorization: Bearer @" x', generateKey(20)],
  ['Authorization: Basic @', 'dXNlcjpwYXNz'],
  ["curl -H 'X-Api-Key: @' x", generateKey(20)],
  ['Cookie: sid=@', 'abc; other=1'],
  ['curl -s -u bob:@ x', 'swordfish'],
  ['mysql -u root -p@ db', 'swordfish'],
  ['login --password @ --yes', 'hunter2'],
  ['https://x.org/a?b=1&access_token=@&c=2', generateKey(16)],
  ['export DB_PASSWORD=@ && run', 'swordfish'],
  ['PGPASSWORD="@" psql', 'correct horse'],
  ['{"apiKey": "@"}', generateKey(12)],
  ['{\\"password\\":\\"@\\"}', 'swordfish'],
  ['password: @', 'hunter2'],
  ['x-@ is for GitHub', `ghp_${generateKey(36)}`],
  ['see https://a.org and https://@:x-oauth-basic\0github.com/a', generateKey(40)],
  ['mail with @', `SG.${generateKey(10)}-${generateKey(11)}.${generateKey(20)}-${generateKey(10)}-${generateKey(11)}`],
  ['postgres://app:@\0db/main', 'p@ss/w0rd'],
  ['postgres://app:@\0db.corp.io:5432/main', 'a/b@c.de/f#g?h'],
  ['postgres://app:@\0db/main', '2024/Summer'],
  ['https://bob:@\0git.corp.io/x', '2024.Summer'],
  ['postgres://jo.ann:@\0db/main', '123#abcDEF'],
  ['https://jo.ann:@\0host/x', '1234?Secret'],
  ['cut: curl -u "bob:@', 'swordfish'],
  ['curl -u "bob:@" x', generateKey(150).repeat(2)],
  ['user bob, pass @', 'hunter2x9'],
  ['host db, pass: @', 'hunter2x9'],
  ['my pin is @.', '4821'],
  ['"amqp://app:@\0mq", next', "it's(9)"],
  ['https://bob:@\0[::1]/x', '{k3j$9x'],
  ['app:@\0tcp(db:3306)/main', 'p@ss/w0rd'],
  ['-x bob:@\0proxy.corp.io:3128', 'swordfish'],
  ['DB_PASSWORD=@ run', 'ab&c,d;12'],
  ['Server=db;Pwd=@;Initial Catalog=x', 'swordfish'],
  ['{"password": "@"}', 'ab\\"cd'],
  ['curl -su "bob:@" x', 'two words'],
  ['curl x \\\n  -u bob:@', 'swordfish'],
  ["CREATE USER a IDENTIFIED BY '@';", 'swordfish'],
  ["ALTER ROLE a WITH PASSWORD '@';", 'swordfish'],
  ['echo @ | sudo -S ls', 'swordfish'],
  ['openssl rsa -passin pass:@ -in k', 'swordfish'],
  ['machine a.org login bob password @', 'swordfish'],
  ['<password>@</password>', 'swordfish'],
  ['- name: DB_PASSWORD\n  value: @', 'hunter2'],
  ['ENV DB_PASSWORD @', 'hunter2'],
  ['the password is @', 'hunter2x9'],
  ['The password for the staging database is now @.', 'hunter2x9'],
  ['The default password is `@`.', 'swordfish'],
  ['my passphrase was "@", I think', 'correct horse battery'],
  ['the password is @, as before', 'CorrectHorseBattery'],
  ['The PIN is @.', '4821'],
  ['I changed the root password to @ today', 'Tr0ub4dor&3'],
  ['connect as bob with password @)', 'P@ssword'],
  ['use @ as the admin password', 'hunter2x9'],
  ['@ is the password', 'hunter2x9'],
  ['- **Password:** `@`', 'hunter2x9'],
  ['| Password | @ |', 'hunter2x9'],
  ['log in with admin / @', 'S3cret!pw'],
  ['Sign in to Grafana as `admin`/`@`.', 'S3cret!pw'],
  ['creds are admin:@', 'S3cret!pw'],
  ['Use admin/@ to log in', 'Passw0rd!'],
  ['the password we agreed on is @', 'Sömmer2024'],
  ["it accepts the password '@'", 'letmein'],
  ['db:\n  POSTGRES_PASSWORD: @\n  port: 1', 'swordfish'],
  ['the API key is @.', generateKey(16)],
  ['密码是@。', 'hunter2x9'],
  ['Das Passwort ist @', 'hunter2x9'],
])('redacts the credential in %s', async (template, secret) => {
  const fillTemplate = (value) => template.replace('@', () => value).replace('\0', '@');
  const { text, matches } = await redactText(fillTemplate(secret));
  expect(text).toBe(fillTemplate('[REDACTED]'));
  expect(matches).toEqual([
    { kind: 'credential', start: template.indexOf('@'), end: template.indexOf('@') + secret.length },
  ]);
  expect(await redactText(text)).toEqual({ text, matches: [] });
});

test.each([
  ['ask jo.ann+ci@corp.io.', 'ask [EMAIL].', 'email'],
  ['in /home/joann/app', 'in ~/app', 'home-path'],
  ['"/Users/jo.ann/app"', '"~/app"', 'home-path'],
  ['C:\\Users\\Jo Ann\\app', '~\\app', 'home-path'],
  ['file:///home/joann/a', 'file://~/a', 'home-path'],
])('rewrites %s', async (input, text, kind) => {
  expect(await redactText(input)).toMatchObject({ text, matches: [{ kind }] });
});

test.each([
  'fixed in 3d63f54267393f7b650e7d3349deea023a2e862a, id 42df503e-140e-46f0-93c8-560ff6ae0ede',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: these are the shell's
  'TOKEN=$GITHUB_TOKEN API_KEY=${KEY} password=<password> token: ${{ secrets.TOKEN }} SECRET=your-secret-here',
  'Authorization: Bearer $TOKEN, Authorization: Bearer YOUR_API_KEY, https://user:password@host.org, KEY=sk-xxxx',
  'The token: it expires. Reset the password: open settings. max_tokens=4096. Pass --token to log in.',
  'token = getToken(); password = os.environ["P"]; secret = config.secret; if (token == other1) {}',
  'git clone git@github.com:a/b.git; npm i a@1.2.3 @scope/b; logo@2x.png; dev@example.com; ssh://git@host.org/x',
  'src/home/paths.ts, https://site.org/home/news, /home/$USER/x, /home/user/x, sk-learn-is-a-library-for-python',
  'apiKey: process.env.API_KEY!, password: String!, token = headers.auth?.slice(7), TOKEN=ntn_your_token_here, account_id = 123456789012',
  'docker run -u 1000:1000 -p 80:80 x; http://localhost:3000/@vite; mkdir -p a',
  'The password is wrong. The password is base64-encoded. The password is 12+ characters. The password is in 1Password.',
  'The password is `$DB_PASSWORD`; the password is stored in `.env`; set the password to SHA-256; the password is argon2id.',
  'Log in with Google / GitHub, sign in with SAML/OAuth2, login: src/auth2.ts. The token is 256-bit. The secret is HS256.',
  'http://registry:5000/app@sha256:ab12 {"url":"http://host:80","at":"@bob"} http://[::1]:80/@vite node:20@sha256:ab12',
  'Otherwise, pass `HEAD~1` as the base. On ARM, pass linux/arm64. Run it with --bypass cache1.',
  'The version pin is "latest", and the pin was `numpy1.26`.',
  'az login && mkdir -p build/out; unzip a.zip && cp -P link dest; mysqldump db > x.sql && mkdir -pv backups',
])('does not change %s', async (text) => {
  expect(await redactText(text)).toEqual({ text, matches: [] });
});

test.each([
  ['STRIPE_KEY=a8f3k2j9d0s8f7g6h5j4', 'STRIPE_KEY=[REDACTED]'],
  ['postgres://app:ab/cd12@db/main', 'postgres://app:[REDACTED]@db/main'],
  ['redis-cli -h db -a s3cr3tpw9 ping', 'redis-cli -h db -a [REDACTED] ping'],
  [
    'aws configure set aws_secret_access_key k3J9/xQ2mN8vB4zL7pW1',
    'aws configure set aws_secret_access_key [REDACTED]',
  ],
  ['https://bob:p@ss@npm.corp.io/@scope/name', 'https://bob:[REDACTED]@npm.corp.io/@scope/name'],
  ['git+https://bob:a/b@host.org/a/b.git@dev', 'git+https://bob:[REDACTED]@host.org/a/b.git@dev'],
  ['postgres://app:pw1@db/main?role=a@b', 'postgres://app:[REDACTED]@db/main?role=a@b'],
  ['redis://:one@a:1,redis://:two@b:2', 'redis://:[REDACTED]@a:1,redis://:[REDACTED]@b:2'],
  ['The password is hunter2x9. Type hunter2x9.', 'The password is [REDACTED]. Type [REDACTED].'],
  ['/var/home/bob/app', '~/app'],
  ['http://localhost:4873/@scope/name', undefined],
  ['CACHE_KEY=a8f3k2j9d0s8f7g6h5j4 SSH_KEY=/etc/ssh/deploykey2024x', undefined],
])('%s becomes %s', async (text, expected = text) => {
  expect((await redactText(text)).text).toBe(expected);
});

test('redacts a whole URL password that contains any symbols', async () => {
  const symbols = fc.string({ unit: fc.constantFrom(...'@/@/:#?!%&*+=.,;-_~^|$()[]aZ7'), maxLength: 12 });
  const host = fc.constantFrom('db', 'db:5432/main', 'git.corp.io/a/b.git', '10.0.0.7', 'localhost/x?ssl=1');
  const property = fc.asyncProperty(symbols, host, async (middle, rest) => {
    fc.pre(!middle.includes('://'));
    expect((await redactText(`at https://app:Qx${middle}9k@${rest} now`)).text).toBe(
      `at https://app:[REDACTED]@${rest} now`,
    );
  });
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 500) });
});
