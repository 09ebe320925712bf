#!/usr/bin/env node
// Runs main.ts from the bytecode that is stored for this version of Node, which halves the time that a command
// adds to Node's own. Node 20 has no `module.enableCompileCache`.
import { existsSync, readFileSync } from 'node:fs';
import { sep } from 'node:path';
import { BYTECODE_DIRECTORY, compileChunk, STORE_FLAG, storeBytecode, storeBytecodeLater } from './bytecode.ts';

const bytecodeDirectory = __dirname + sep + BYTECODE_DIRECTORY;
const hasBytecode = existsSync(bytecodeDirectory);
const chunks = new Map<string, { exports: unknown }>();

function loadChunk(id: string): unknown {
  if (!id.startsWith('./')) return require(id);
  const loaded = chunks.get(id);
  if (loaded) return loaded.exports;
  const chunk = { exports: {} };
  chunks.set(id, chunk);
  const name = sep + id.slice(2);
  const script = compileChunk(__dirname + name, hasBytecode ? readFileSync(bytecodeDirectory + name) : undefined);
  script.runInThisContext()(chunk.exports, loadChunk, chunk, __dirname + name, __dirname);
  return chunk.exports;
}

if (process.argv[2] === STORE_FLAG) {
  // A static import would be parsed by every command.
  const { renameWithRetry } = loadChunk('./rename.cjs') as typeof import('../home/rename.ts');
  storeBytecode(__dirname, renameWithRetry);
} else {
  if (!hasBytecode) storeBytecodeLater(__dirname);
  loadChunk('./main.cjs');
}
