// The values of `LessonsError.code`. Programs depend on them, so none may be renamed.

type UsageCode = 'usage' | 'cancelled' | 'disabled' | 'needs-person' | 'unsupported' | 'no-calls' | 'no-place';
type LookupCode = 'unknown-id' | 'ambiguous-id' | 'unknown-registry' | 'no-match' | 'no-items' | 'no-such-folder';
type FileCode = 'bad-encoding' | 'bad-file' | 'not-a-file' | 'too-large' | 'unsafe-path' | 'outside-project';
type ConfigCode = 'bad-config' | 'bad-setting' | 'bad-host-file' | 'bad-lock' | 'bad-state' | 'name-taken';
type CacheCode = 'damaged-cache' | 'damaged-index' | 'stale-triggers';
type ConcurrencyCode = 'busy' | 'changed' | 'changed-meanwhile' | 'source-changed';
type ItemCode = 'bad-lesson' | 'invalid' | 'slow-pattern' | 'id-taken' | 'skill-exists' | 'not-archived';
type EditCode = 'cannot-edit' | 'editor-failed' | 'not-saved' | 'not-installed' | 'revoked' | 'no-version' | 'held';
type SecretCode = 'credential-in-name' | 'credential-in-trigger' | 'doubtful-value' | 'public-registry';
type SyncCode = 'not-synced' | 'not-frozen' | 'lock-mismatch' | 'lock-outdated' | 'reset-failed' | 'restore-failed';
type NetworkCode = 'offline' | 'unreachable' | 'timeout' | 'cut-off' | 'certificate' | 'proxy' | 'port-taken';
type ServerCode = 'auth' | 'forbidden' | 'not-found' | 'refused' | 'server-error' | 'bad-redirect' | 'forge';
type SourceCode = 'bad-source' | 'bad-repository' | 'empty-repository' | 'unknown-ref' | 'unknown-remote';
type IncludeCode = 'bad-include' | 'include-cycle' | 'include-too-deep';
type BuildCode = 'bad-manifest' | 'bad-index' | 'digest-mismatch' | 'registry-too-large' | 'foreign-output';
type GitCode = 'no-git' | 'no-ssh' | 'no-commit' | 'no-identity' | 'git-failed' | 'not-pushed' | 'push-failed';
type ProposalCode = 'not-proposable' | 'nothing-to-propose' | 'conflict' | 'removed-upstream' | 'unknown-base';

/** The code of a Node.js error that caused the failure, such as `EACCES`, or `unexpected` if the error had none. */
type ExternalCode = `E${Uppercase<string>}` | 'unexpected';

export type ErrorCode =
  | UsageCode
  | LookupCode
  | FileCode
  | ConfigCode
  | CacheCode
  | ConcurrencyCode
  | ItemCode
  | EditCode
  | SecretCode
  | SyncCode
  | NetworkCode
  | ServerCode
  | SourceCode
  | IncludeCode
  | BuildCode
  | GitCode
  | ProposalCode
  | ExternalCode;
