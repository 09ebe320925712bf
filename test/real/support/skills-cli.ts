import { join } from 'node:path';
import { installCondaProgram } from './conda.ts';
import { installNpmPackage } from './npm-package.ts';

/**
 * Installs the `skills` program, and the Node 22 that it needs, once per machine. It sends telemetry by default, so run
 * it only with loopback, DISABLE_TELEMETRY=1 and a scratch HOME.
 */
export async function installSkillsCli(): Promise<{ node: string; skills: string }> {
  const directory = await installNpmPackage('skills', '1.7.4');
  return { node: installCondaProgram('nodejs', '22', 'node'), skills: join(directory, 'bin/cli.mjs') };
}
