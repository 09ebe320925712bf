// Runs in the build, as a plugin of the bundler.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ignoreMissingFile } from '../../format/errors.ts';
import { tryRunGitSync } from '../../sources/git/subprocess.ts';
import { ORIGIN_FILE, toReachableSpec } from './tool-source.ts';

export const recordOrigin = {
  name: 'record-origin',
  writeBundle(): void {
    writeFileSync(join('dist', ORIGIN_FILE), findOrigin('.') ?? '');
  },
};

/** The source that the checkout in `dir` came from, if CI can fetch this very commit from it. */
export function findOrigin(dir: string): string | undefined {
  // npm builds a git package twice, with no .git if it came from a forge's archive, and names it only the first time.
  const cacheFile = join(dir, 'node_modules', '.cache', 'lessons-origin');
  const cached = ignoreMissingFile(() => readFileSync(cacheFile, 'utf8'));
  if (cached !== undefined) return cached || undefined;
  const [fetched, commit] = process.env._PACOTE_NO_PREPARE_?.split('\n').at(-1)?.split('#') ?? [];
  if (fetched && commit) {
    const spec = toReachableSpec(fetched, commit);
    mkdirSync(dirname(cacheFile), { recursive: true });
    writeFileSync(cacheFile, spec ?? '');
    return spec;
  }

  const git = (...args: string[]): string | undefined => tryRunGitSync(args, dir)?.trim();
  const isPushed =
    git('rev-parse', '--show-prefix') === '' && git('for-each-ref', '--contains=HEAD', 'refs/remotes/origin');
  return isPushed
    ? toReachableSpec(git('config', 'remote.origin.url') ?? '', git('rev-parse', 'HEAD') ?? '')
    : undefined;
}
