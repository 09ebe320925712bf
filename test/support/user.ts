import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createTempDirectory } from './files.ts';
import { GIT_ENV } from './git.ts';

export const LESSONS = fileURLToPath(new URL('../../dist/lessons.cjs', import.meta.url));

/** Runs a program without blocking, so that a server in this process can answer it. */
export function runProgram(program, args, { input = '', ...options } = {}) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, options);
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    child.stdin.on('error', () => {}).end(input);
    child.on('error', reject).on('close', (status, signal) => resolve({ status, signal, ...output }));
  });
}

/** Creates a user with an empty HOME. `lessons` runs the bundled command; an object as last argument sets `cwd`, `env` or `input`. */
export function createUser(home = createTempDirectory()) {
  const { PATH, SystemRoot } = process.env;
  const env = { PATH, SystemRoot, HOME: home, USERPROFILE: home, ...GIT_ENV };
  const lessons = (...args) => {
    const options = typeof args.at(-1) === 'object' ? args.pop() : {};
    return runProgram(process.execPath, [LESSONS, ...args], { cwd: home, ...options, env: { ...env, ...options.env } });
  };
  const json = async (command, ...args) => JSON.parse((await lessons(command, '--json', ...args)).stdout);
  return { home, agents: join(home, '.agents'), env, lessons, json };
}
