import type { Credentials } from '../location.ts';

const HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$LESSONS_GIT_USER" "$LESSONS_GIT_PASSWORD"; }; f';

/**
 * Returns the environment that gives git a login for `origin` only. With a `password`, the user's credential helpers
 * are disabled, because they would store it. Without one, `username` selects among their accounts.
 */
export function createLoginEnv(origin: string, { username, password }: Partial<Credentials>): NodeJS.ProcessEnv {
  const accountSettings = username ? [[`credential.${origin}.username`, username]] : [];
  const helperSettings = [
    ['credential.helper', ''],
    [`credential.${origin}.helper`, HELPER],
  ];
  const env: NodeJS.ProcessEnv = { LESSONS_GIT_USER: username, LESSONS_GIT_PASSWORD: password };
  let index = Number(process.env.GIT_CONFIG_COUNT) || 0;
  for (const [key, value] of password === undefined ? accountSettings : helperSettings) {
    env[`GIT_CONFIG_KEY_${index}`] = key;
    env[`GIT_CONFIG_VALUE_${index++}`] = value;
  }
  return { ...env, GIT_CONFIG_COUNT: String(index) };
}
