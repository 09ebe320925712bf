import { mkdtempSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { installNpmPackage } from '../real/support/npm-package.ts';
import { runScriptOffline } from './measure.ts';

/** Compares the starter registry with cc-safety-net. Linux only. */
export async function measureGuards(dataDirectory: string): Promise<string> {
  const peerDirectory = await installNpmPackage('cc-safety-net', '2.4.5');
  // Both guards allow deletes in the temporary directory, so the scratch HOME must be outside it.
  const home = mkdtempSync(join(homedir(), '.lessons-bench-'));
  try {
    return await runScriptOffline(new URL('guards-comparison.ts', import.meta.url), [
      peerDirectory,
      dataDirectory,
      home,
    ]);
  } finally {
    rmSync(home, { recursive: true });
  }
}
