// Where a registry's CI gets this tool from.
import { LessonsError } from '../../format/errors.ts';

/** In `dist`. The build writes the source there, or nothing if it knows none that CI can reach. */
export const ORIGIN_FILE = 'origin.txt';

// Excludes metacharacters of the shell, YAML and workflow expressions.
const SAFE_SPEC = /^[\w@.][\w@.:/#+~%=-]*$/;
const TARBALL = /\.(tgz|tar\.gz)$/;

/** Converts the value of `--tool` to a spec that `npm pack` accepts. */
export function parseToolSpec(rawSpec: string): string {
  const createUsageError = (reason: string): LessonsError =>
    new LessonsError('usage', `--tool ${reason}`, {
      hint: "Give a git URL with an optional #REF, a tarball's URL, ./PATH.tgz in the registry, or @SCOPE/NAME.",
    });
  if (/^(git\+)?https?:\/\/[^/]*@|\/\/[^/]*:[^/]*@/.test(rawSpec))
    throw createUsageError('must hold no credentials, as it is committed');
  if (!SAFE_SPEC.test(rawSpec)) throw createUsageError('has a character that does not belong in a source');
  if (/^https?:\/\//.test(rawSpec)) return TARBALL.test(rawSpec) ? rawSpec : `git+${rawSpec}`;
  if (/^(git\+(https?|ssh):\/\/|(github|gitlab):|@[\w.-]+\/[\w.-]+)/.test(rawSpec)) return rawSpec;
  if (/^(ssh:\/\/|[\w.-]+@[\w.-]+:)/.test(rawSpec)) return `git+ssh://${rawSpec.replace('ssh://', '')}`;
  if (TARBALL.test(rawSpec) && !/:|\.\./.test(rawSpec)) return rawSpec.replace(/^(\.\/)?/, './');
  if (/^[\w-]+\/[\w.-]+(#.+)?$/.test(rawSpec)) return `github:${rawSpec}`;
  throw createUsageError(
    /[/:]/.test(rawSpec)
      ? 'is not a source that CI can reach'
      : 'cannot be a bare npm name, which anyone could publish',
  );
}

/** A git remote as CI can fetch it, less any credentials. CI has no ssh key, and is not on this machine. */
export function toReachableSpec(remote: string, commit: string): string | undefined {
  const address = remote
    .replace(/^git\+/, '')
    .replace(/^(?:ssh:\/\/)?git@(github\.com|gitlab\.com|codeberg\.org)[:/]/, 'https://$1/');
  if (!/^https?:\/\//.test(address) || !URL.canParse(address)) return undefined;
  const { origin, hostname, pathname } = new URL(address);
  const spec = `git+${origin}${pathname}#${commit}`;
  return /^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname) || !SAFE_SPEC.test(spec) ? undefined : spec;
}
