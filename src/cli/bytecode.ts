// Shared by the build, which stores bytecode, and by the launcher, which uses it.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

export const BYTECODE_DIRECTORY = `bytecode-${process.version}-${process.platform}-${process.arch}`;
export const STORE_FLAG = '--store-bytecode';

export function compileChunk(filename: string, cachedData?: Buffer): Script {
  const source = `(function(exports,require,module,__filename,__dirname){${readFileSync(filename, 'utf8')}\n})`;
  return new Script(source, { filename, cachedData });
}

/** Compiles every chunk in `dist` for this version of Node. `rename` moves the directory into place atomically. */
export function storeBytecode(dist: string, rename: (from: string, to: string) => void): void {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  const partial = getPartialDirectory(dist);
  mkdirSync(partial, { recursive: true });
  for (const name of readdirSync(dist).filter((file) => file.endsWith('.cjs') && file !== 'lessons.cjs')) {
    // V8 compiles a function on its first call unless told otherwise, and accepts bytecode only under the same flags.
    setFlagsFromString('--no-lazy');
    const script = compileChunk(join(dist, name));
    setFlagsFromString('--lazy');
    writeFileSync(join(partial, name), script.createCachedData());
  }
  rename(partial, join(dist, BYTECODE_DIRECTORY));
}

/** Runs `storeBytecode` once in a detached process, if `dist` is writable. Needed after an upgrade of Node. */
export function storeBytecodeLater(dist: string): void {
  try {
    mkdirSync(getPartialDirectory(dist));
  } catch {
    return;
  }
  const { spawn } = process.getBuiltinModule('node:child_process');
  const options = { cwd: dist, env: {}, detached: true, stdio: 'ignore', windowsHide: true } as const;
  spawn(process.execPath, [join(dist, 'lessons.cjs'), STORE_FLAG], options)
    .on('error', () => {})
    .unref();
}

const getPartialDirectory = (dist: string): string => join(dist, `${BYTECODE_DIRECTORY}.partial`);
