// Loaded before the command. It sends itself SIGKILL at its KILL_AT-th change to the disk, halfway through if that is a
// write. With KILL_AT=0 it runs to the end and prints how many changes it made.
const fs = require('node:fs');

const target = Number(process.env.KILL_AT);
const { writeSync } = fs;
let changes = 0;

for (const name of ['mkdir', 'rename', 'rm', 'rmdir', 'unlink', 'symlink', 'copyFile', 'writeFile', 'write', 'chmod']) {
  for (const [owner, key] of [
    [fs, `${name}Sync`],
    [fs.promises, name],
  ]) {
    const original = owner[key];
    if (!original) continue;
    owner[key] = (...args) => {
      if (++changes === target) {
        writeSync(2, JSON.stringify([key, ...args.filter((arg) => typeof arg === 'string' && arg.startsWith('/'))]));
        try {
          if (key.startsWith('write') && owner === fs)
            original(args[0], Buffer.from(args[1]).subarray(0, args[1].length >> 1));
        } finally {
          process.kill(process.pid, 'SIGKILL');
        }
      }
      return original(...args);
    };
  }
}
process.on('exit', () => writeSync(2, String(changes)));
