import { LessonsError } from '../format/errors.ts';
import type { Lock, LockedRegistry } from '../format/generated/lock.ts';
import validateLock from '../format/generated/lock.validate.cjs';
import { compareText } from '../format/item.ts';
import type { Home } from './paths.ts';
import { diagnoseParseFailure, readText } from './read-file.ts';
import { writeIfChanged } from './write-file.ts';

export type { LockedRegistry };
export type LockedRegistries = Map<string, LockedRegistry>;

/** Throws if the lock is invalid: treating it as empty would silently move every pin. */
export function readLock(home: Home): LockedRegistries {
  const text = readText(home.lock);
  if (text === undefined) return new Map();
  const relockHint = 'delete it and run `lessons sync`, which locks the newest commits.';
  const createError = (reason: string, hint = `Restore it from git, or ${relockHint}`): LessonsError =>
    new LessonsError('bad-lock', `${home.lock} ${reason}`, { hint });
  let lock: unknown;
  try {
    lock = JSON.parse(text);
  } catch {
    const { reason = 'is not JSON', isMerge } = diagnoseParseFailure(text) ?? {};
    const mergeHint = `Keep one side (\`git checkout --theirs\` or \`--ours\`), or ${relockHint}`;
    throw createError(reason, isMerge ? mergeHint : undefined);
  }
  if (validateLock(lock)) return new Map(Object.entries(lock.registries));
  const [{ instancePath = '', message = '' } = {}] = validateLock.errors ?? [];
  if (instancePath === '/format') throw createError('has a format that this version does not know', 'Upgrade lessons.');
  throw createError(`is not a valid lock: ${instancePath} ${message}`);
}

export function writeLock(home: Home, registries: LockedRegistries): void {
  const sorted = [...registries].sort(([a], [b]) => compareText(a, b));
  const lock: Lock = { format: 1, registries: Object.fromEntries(sorted) };
  writeIfChanged(home.lock, `${JSON.stringify(lock, null, 2)}\n`);
}
