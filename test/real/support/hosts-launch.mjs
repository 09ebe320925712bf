// Runs inside a network namespace that has only loopback. It opens the model's port there, hands the socket to the
// test outside, and then runs the host.
import { execFileSync, spawn } from 'node:child_process';
import { createServer } from 'node:net';

const [port, program, ...args] = process.argv.slice(2);
execFileSync('ip', ['link', 'set', 'lo', 'up']);
const server = createServer().listen(Number(port), '127.0.0.1', () => process.send('listening', server));
process.once('message', () => {
  server.close();
  process.disconnect();
  spawn(program, args, { stdio: 'inherit' }).on('exit', (status) => process.exit(status ?? 1));
});
