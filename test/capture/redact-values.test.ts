import { expect, test } from 'vitest';
import { findSensitiveValues, redactText } from '../../src/redact/redact.ts';

const VALUES = ['k7Qw2Zp9Xv4Tb8', 'Juniper4Lantern82!', 'x9#Kq!2v^Lm7&Tz', '9f3c'.repeat(2) + 'a71e04d2b85c'.repeat(2)];

test.each([
  'REDISPASS=§ ./start',
  'export GITLAB_PAT=§',
  'val clientSecret: String = "§"',
  'System.getProperty("db.password", "§")',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: shell syntax
  'run ${SMTP_PASSWORD:-§} now',
  'httpx.post(url, auth=("ci", "§"))',
  'glab variable set NPM_TOKEN --value §',
  'frobctl -U ops -W § status',
  'secret: >\n  §',
  '<entry name="ldap.password">§</entry>',
  'Use the signing key § in staging.',
])('redacts a value of any shape in %j', async (form) => {
  for (const value of VALUES)
    expect((await redactText(form.replace('§', () => value))).text).toBe(form.replace('§', '[REDACTED]'));
});

test.each([
  'Call `Secret::find($id)->revoke();` and `Password::defaults()`.',
  'const token = await getOAuth2AccessToken(s3Client); passwordHash = bcrypt.hashSync(password, 12);',
  'connect(user=user, password=password, key=self.ed25519_key)',
  'The login bug was fixed in 3d63f54267393f7b650e7d3349deea023a2e862a.',
  'Run `git revert 3d6a3f5` if the token refresh fails.',
  'Run ssh -p 2222 ops@db.corp.io with your key.',
  'uses: acme/login-action@3d63f54267393f7b650e7d3349deea023a2e862a',
  'sshpass -p .+ ssh; mysql -p* db; curl -u \\w+:\\w+ host',
  'docker login -p -u ci; kubectl delete secret db-creds2',
  'Pass the token to AWSSDKv3Client, see acme/auth-ui#590.',
])('finds nothing in %j', async (text) => {
  expect(await findSensitiveValues([text])).toEqual([[]]);
});

test.each(['Run frob k7Qw2Zp9Xv4Tb8Hn first.', 'DB_PASSWORD=secret123'])('keeps a doubtful value: %s', async (text) => {
  expect(await findSensitiveValues([text])).toMatchObject([[{ kind: 'doubtful' }]]);
  expect((await redactText(text)).text).toBe(text);
});
