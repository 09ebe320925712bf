import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const CACHE = join(tmpdir(), `lessons-apt-${process.getuid()}`);

/**
 * Unpacks Debian packages, and the dependencies that this machine lacks, into a cached directory. Installing them would
 * need root and would start their services. Gives the directory, and the environment that their programs need.
 */
export function unpackDebianPackages(...names) {
  const root = join(CACHE, names.join('+'));
  if (!existsSync(root)) unpack(names, root);
  const libraries = ['usr/lib', 'lib']
    .map((dir) => join(root, dir))
    .filter(existsSync)
    .flatMap((dir) =>
      readdirSync(dir)
        .filter((name) => name.includes('-linux-'))
        // libpulse, which Chromium links, finds its other half by an absolute path.
        .flatMap((name) => [join(dir, name), join(dir, name, 'pulseaudio')]),
    );
  const PATH = [join(root, 'usr/sbin'), join(root, 'usr/bin'), process.env.PATH, '/usr/sbin'].join(':');
  return { root, env: { PATH, LD_LIBRARY_PATH: libraries.join(':') } };
}

function unpack(names, root) {
  mkdirSync(CACHE, { recursive: true });
  const work = mkdtempSync(join(CACHE, 'work-'));
  const settings = [`Dir::State::Lists=${work}/lists`, `Dir::Cache=${work}`, 'Debug::NoLocking=1'];
  const apt = (...args) =>
    execFileSync('apt-get', [...settings.flatMap((setting) => ['-o', setting]), ...args], {
      cwd: work,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  try {
    chmodSync(work, 0o755);
    for (const dir of ['lists/partial', 'archives/partial', 'root']) mkdirSync(join(work, dir), { recursive: true });
    apt('update');
    const plan = apt('install', '--simulate', '--no-install-recommends', ...names);
    apt('download', ...new Set([...names, ...[...plan.matchAll(/^Inst (\S+)/gm)].map(([, name]) => name)]));
    for (const file of readdirSync(work).filter((name) => name.endsWith('.deb')))
      execFileSync('dpkg-deb', ['--extract', file, 'root'], { cwd: work });
    if (!existsSync(root)) renameSync(join(work, 'root'), root);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
