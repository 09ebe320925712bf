import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory, writeFiles } from '../../support/files.ts';
import { unpackDebianPackages } from './apt.ts';
import { findFreePort, startDaemon } from './daemon.ts';

const NOBODY = 65534;

/**
 * Debian's openssh-server on loopback, with one user, `git`, whose shell is git-shell and whose home is `home`.
 * `config` is an ssh_config that knows the key and the host, which it also calls `forge`.
 */
export async function startSshd(home) {
  const { root, env } = unpackDebianPackages('openssh-server', 'libnss-wrapper');
  const port = await findFreePort();
  const dir = createTempDirectory();
  for (const name of ['host', 'user'])
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(dir, name)]);
  // As root, sshd needs a system user and directory of its own. As anyone else it needs only to find itself in a passwd file.
  const isRoot = process.getuid() === 0;
  const [uid, gid] = isRoot ? [NOBODY, NOBODY] : [process.getuid(), process.getgid()];
  const shell = join(execFileSync('git', ['--exec-path'], { encoding: 'utf8' }).trim(), 'git-shell');
  // From OpenSSH 9.8 on, sshd is several programs.
  const parts = Object.entries({ SshdSessionPath: 'sshd-session', SshdAuthPath: 'sshd-auth' })
    .map(([key, name]) => [key, join(root, 'usr/lib/openssh', name)])
    .filter(([, path]) => existsSync(path));
  writeFiles(home, { '.gitconfig': '[safe]\ndirectory = *\n' });
  writeFiles(dir, {
    passwd: `git:*:${uid}:${gid}::${home}:${shell}\n`,
    group: `git:x:${gid}:\n`,
    known_hosts: `[127.0.0.1]:${port} ${readFileSync(join(dir, 'host.pub'))}`,
    sshd_config: `ListenAddress 127.0.0.1:${port}\nHostKey ${dir}/host\nAuthorizedKeysFile ${dir}/user.pub
      PidFile none\nStrictModes no\nUsePAM no\n${parts.map((part) => part.join(' ')).join('\n')}\n`,
    ssh_config: `IdentityFile ${dir}/user\nIdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile ${dir}/known_hosts
      Host forge\nHostName 127.0.0.1\nPort ${port}\nUser git\n`,
  });
  chmodSync(home, 0o755);
  if (isRoot) execFileSync('chown', [`${uid}`, dir, join(dir, 'host')]);
  const daemon = await startDaemon(port, join(root, 'usr/sbin/sshd'), ['-D', '-e', '-f', join(dir, 'sshd_config')], {
    uid,
    gid,
    env: {
      ...env,
      LD_PRELOAD: 'libnss_wrapper.so',
      NSS_WRAPPER_PASSWD: `${dir}/passwd`,
      NSS_WRAPPER_GROUP: `${dir}/group`,
    },
  });
  return { ...daemon, config: join(dir, 'ssh_config') };
}
