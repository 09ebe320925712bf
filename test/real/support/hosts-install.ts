import { execFile } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const PINNED = [
  '@anthropic-ai/claude-code@2.1.358',
  '@openai/codex@0.177.4',
  '@google/gemini-cli@0.72.0',
  'opencode-ai@1.19.5',
];
/** The only install scripts that run: each puts its platform's binary in place. */
const SCRIPTS = ['@anthropic-ai/claude-code/install.cjs', 'opencode-ai/postinstall.mjs'];

const COPILOT = ['@github/copilot@1.0.102'];

const run = promisify(execFile);
const getCacheDirectory = (packages) => join(tmpdir(), 'lessons-hosts', hash('sha256', packages.join()).slice(0, 12));
export const HOST_PROGRAMS = join(getCacheDirectory(PINNED), 'node_modules', '.bin');
/** Also holds the unpacked program (235 MB), which Copilot would otherwise extract into each new HOME. */
export const COPILOT_CACHE = getCacheDirectory(COPILOT);
export const COPILOT_PROGRAM = join(COPILOT_CACHE, 'node_modules', `@github/copilot-linux-${process.arch}`, 'copilot');

/** Installs `packages` into their cache directory once per machine, and then awaits `finishInstall(directory)`. */
async function installPackages(packages, finishInstall) {
  const directory = getCacheDirectory(packages);
  const marker = join(directory, 'installed');
  if (existsSync(marker)) return;
  mkdirSync(directory, { recursive: true });
  // npm needs the real home for the user's registry settings and cache.
  const npm = { env: { ...process.env, HOME: userInfo().homedir } };
  await run('npm', ['install', '--prefix', directory, '--ignore-scripts', '--no-audit', '--no-fund', ...packages], npm);
  await finishInstall(directory);
  writeFileSync(marker, '');
}

/** Installs every pinned host but Copilot (1.2 GB). */
export const installHosts = () =>
  installPackages(PINNED, async (cwd) => {
    for (const script of SCRIPTS) await run(process.execPath, [join(cwd, 'node_modules', script)], { cwd });
  });

export const installCopilot = () =>
  installPackages(COPILOT, (directory) => {
    const env = { HOME: directory, COPILOT_PKG_CACHE_HOME: directory, COPILOT_AUTO_UPDATE: 'false' };
    return run('unshare', ['--map-root-user', '--net', COPILOT_PROGRAM, '--help'], { env });
  });
