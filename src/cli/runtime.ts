// The entry point of the committed runtime, which has only the command `hook HOST`.
import { isAbsolute } from 'node:path';
import { getPrivateTempDirectory } from '../home/runtime-state.ts';
import { runHook } from './hook.ts';

// An empty HOME would resolve to the project, and a container's user may have no entry in /etc/passwd.
if (process.platform !== 'win32' && !isAbsolute(process.env.HOME ?? ''))
  process.env.HOME = getPrivateTempDirectory() ?? '/nonexistent';

const [command, hostName = ''] = process.argv.slice(2);
if (command === 'hook') runHook(hostName);
else {
  console.error('lessons: This copy runs only `hook HOST`. Install lessons for the other commands.');
  process.exitCode = 2;
}
