import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const CACHE = join(tmpdir(), `lessons-conda-${process.getuid()}`);

/** Installs one version of a program from conda-forge into a cached directory, and gives the program's path. */
export function installCondaProgram(name, version, program = name) {
  const prefix = join(CACHE, `${name}-${version}`);
  const marker = join(prefix, 'installed');
  if (!existsSync(marker)) {
    rmSync(prefix, { recursive: true, force: true });
    mkdirSync(CACHE, { recursive: true });
    const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
    const env = { ...process.env, MAMBA_ROOT_PREFIX: join(CACHE, 'root') };
    const { error, status, stderr } = spawnSync('micromamba', [...args, `${name}=${version}`], {
      env,
      encoding: 'utf8',
    });
    if (error)
      throw new Error(`This test installs ${name} from conda-forge. Install micromamba and put it on PATH.`, {
        cause: error,
      });
    if (status !== 0) throw new Error(`micromamba could not install ${name} ${version}: ${stderr}`);
    writeFileSync(marker, '');
  }
  return join(prefix, 'bin', program);
}
