import assert from 'node:assert/strict';
import { createUser, LESSONS } from '../support/user.ts';
import { runOrThrow } from './measure.ts';

/** Creates a user whose commands throw on failure. A trailing object argument adds environment variables. */
export function createBenchUser(node = process.execPath) {
  const { home, agents, env } = createUser();
  const lessons = (...args) => {
    const extraEnv = typeof args.at(-1) === 'object' ? args.pop() : {};
    return runOrThrow(node, [LESSONS, ...args], { cwd: home, env: { ...env, ...extraEnv } });
  };
  return { home, agents, env, lessons };
}

/** Returns an `after` callback that asserts that stdout matches `pattern`. */
export const expectStdout = (pattern) => (result) => assert.match(result.stdout, pattern);

/** Returns `length` words from `files`, different for each `round`. */
export function createQuery(files, round, length) {
  const texts = Object.values(files);
  const words = [];
  for (let n = round * 37 + 1; words.length < length; n++) {
    words.push(
      ...(
        String(texts[n % texts.length])
          .split('\n# ')
          .at(-1)
          .match(/[a-z]{3,}/g) ?? []
      ).slice(0, length),
    );
  }
  return words.slice(0, length).join(' ');
}
