// A fixture is one JSON file that maps relative paths to file contents. JSON escapes keep the bytes safe from git's
// line-ending conversion and from formatters, and can hold `.git` directories, symlinks and file modes.
import { isUtf8 } from 'node:buffer';
import { mkdirSync, readdirSync, readFileSync, readlinkSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { deserialize, serialize } from 'node:v8';

/** Returns the machine-specific strings of a fixture, by placeholder. */
export function getPlaceholders(root, command) {
  // The release derives the name of a project's state directory from the project's path in this way.
  const encodedRoot = root.replace(/[^a-z0-9.-]/g, (char) =>
    char === '/' ? '+' : `%${char.charCodeAt(0).toString(36)}%`,
  );
  return { '@ROOT@': root, '@ENCODED_ROOT@': encodedRoot, '@LESSONS@': command, '@NODE@': process.execPath };
}

const replaceAll = (text, pairs) => pairs.reduce((result, [from, to]) => result.replaceAll(from, () => to), text);

/** A `.proposal` file is V8-serialized, with length-prefixed strings, so its `source` cannot be replaced as text. */
function replaceProposalSource(path, bytes, pairs) {
  if (!path.endsWith('.proposal')) return bytes;
  const proposal = deserialize(bytes);
  return serialize({ ...proposal, source: replaceAll(proposal.source, pairs) });
}

/** Reads the files below `root` whose relative path passes `isIncluded`. Throws if a binary file needs a placeholder. */
export function captureFixture(root, placeholders, isIncluded) {
  const pairs = Object.entries(placeholders).map(([placeholder, value]) => [value, placeholder]);
  const files = {};
  const captureDirectory = (directory) => {
    for (const entry of readdirSync(directory, { withFileTypes: true })) {
      const file = join(directory, entry.name);
      const path = replaceAll(relative(root, file), pairs);
      if (!isIncluded(path)) continue;
      if (entry.isDirectory()) captureDirectory(file);
      else if (entry.isSymbolicLink()) files[path] = { symlink: replaceAll(readlinkSync(file), pairs) };
      else {
        const bytes = replaceProposalSource(path, readFileSync(file), pairs);
        const isText = isUtf8(bytes) && !bytes.includes(0);
        if (!isText && pairs.some(([value]) => bytes.includes(value)))
          throw new Error(`Binary file ${path} contains an absolute path`);
        files[path] = isText ? { text: replaceAll(bytes.toString(), pairs) } : { base64: bytes.toString('base64') };
        if (statSync(file).mode & 0o100) files[path].executable = true;
      }
    }
  };
  captureDirectory(root);
  return files;
}

/** Writes the result of `captureFixture` below `root`. */
export function restoreFixture(files, root, placeholders) {
  const pairs = Object.entries(placeholders);
  for (const [path, { text, base64, symlink, executable }] of Object.entries(files)) {
    const file = join(root, replaceAll(path, pairs));
    mkdirSync(dirname(file), { recursive: true });
    if (symlink) symlinkSync(replaceAll(symlink, pairs), file);
    else {
      const content = base64
        ? replaceProposalSource(path, Buffer.from(base64, 'base64'), pairs)
        : replaceAll(text, pairs);
      writeFileSync(file, content, { mode: executable ? 0o755 : 0o644 });
    }
  }
}
