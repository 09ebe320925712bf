import {
  cpSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, sep } from 'node:path';

const created = [];
process.on('exit', removeTempDirectories);

/** Creates an empty directory, which is removed when the test file ends. */
export function createTempDirectory() {
  const dir = realpathSync.native(mkdtempSync(join(process.env.TEST_TEMP_ROOT ?? tmpdir(), 'lessons-test-')));
  created.push(dir);
  return dir;
}

export function removeTempDirectories() {
  for (const dir of created.splice(0)) rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
}

/** Writes a map of path to content. `null` deletes a path, and content that starts with `#!` is executable. */
export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    const file = join(root, path);
    rmSync(file, { recursive: true, force: true });
    if (content === null) continue;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { mode: content.slice(0, 2) === '#!' ? 0o755 : 0o644 });
  }
  return root;
}

export const createFixtureDirectory = (files) => writeFiles(createTempDirectory(), files);

/** Copies `source` recursively, with its timestamps, and returns `destination`. */
export function copyDirectory(source, destination = createTempDirectory()) {
  cpSync(source, destination, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
  return destination;
}

/** Returns every regular file below `root` as a map of path to content. */
export function readFiles(root, encoding = 'utf8') {
  if (!lstatSync(root, { throwIfNoEntry: false })) return {};
  const paths = readdirSync(root, { recursive: true }).filter((path) => lstatSync(join(root, path)).isFile());
  return Object.fromEntries(
    paths.sort().map((path) => [path.replaceAll(sep, '/'), readFileSync(join(root, path), encoding)]),
  );
}
