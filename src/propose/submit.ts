// Commits a draft, pushes it and opens its pull request. No other module writes to the remote.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Failure, hasCode, LessonsError, toFailure } from '../format/errors.ts';
import { listRefs, pushRemote, type Remote } from '../publish/remote-git.ts';
import { type GitOptions, tryRunGit } from '../sources/git/subprocess.ts';
import { getIdleTimeoutMs } from '../sources/timeout.ts';
import { getWebUrl } from '../sources/web-url.ts';
import { Account } from './account.ts';
import type { CheckedDraft } from './check-draft.ts';
import type { CombinedDraft } from './combine-drafts.ts';
import { type Forge, findForge, getCompareUrl, type PullRequest } from './forge.ts';
import type { Upstream } from './upstream.ts';

export interface Destination {
  forge: Forge | undefined;
  account: Account | undefined;
  /** Why the forge's API rejected all credentials. Git may still accept one. */
  signInError?: LessonsError;
  needsFork: boolean;
}

export interface Submission extends Destination {
  upstream: Upstream;
  draft: CombinedDraft;
  checked: CheckedDraft;
}

export interface PushResult extends PullRequest {
  /** The last address that the server printed. */
  link: string | undefined;
}

export interface PullRequestResult {
  /** `pushed`: the branch is there, and a person has to open the pull request. */
  outcome: 'opened' | 'updated' | 'unchanged' | 'pushed';
  /** The pull request, or after `pushed` the page that opens it, if there is one. */
  url: string | null;
  /** Why the forge's API did not open it. */
  error?: Failure;
}

export async function findDestination(
  { reached, remote, username }: Upstream,
  draft: CombinedDraft,
): Promise<Destination> {
  const forge = await findForge(reached);
  try {
    const account = forge && (await Account.signIn(forge, reached, username));
    if (account && reached.kind === 'http') remote.tokens.logins.unshift(account.login);
    return { forge, account, needsFork: !draft.isOpen && account?.needsFork === true };
  } catch (error) {
    if (!hasCode(error, 'forge')) throw error;
    return { forge, account: undefined, signInError: error as LessonsError, needsFork: false };
  }
}

/** Prefers the global git identity, since that of the current project may not be meant for this registry. */
export async function commitDraft({ upstream, draft, checked: { title } }: Submission, cwd: string): Promise<string> {
  if (draft.isCurrent) return draft.parents[0] as string;
  const readIdentity = (repository: GitOptions): Promise<string | undefined> =>
    tryRunGit(['-c', 'user.useConfigOnly=true', 'var', 'GIT_AUTHOR_IDENT'], repository);
  const [, name, email] =
    /^(.+) <(.*)>/.exec((await readIdentity(upstream.remote)) ?? (await readIdentity({ cwd })) ?? '') ?? [];
  if (!name) {
    throw new LessonsError('no-identity', 'Git has no user.name and user.email, so nothing was sent', {
      hint: 'Run `git config --global user.name NAME` and `git config --global user.email ADDRESS`.',
    });
  }
  const env = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
  const shouldSign = (await tryRunGit(['config', '--type=bool', 'commit.gpgSign'], upstream.remote)) === 'true';
  const flags = [...draft.parents.flatMap((parent) => ['-p', parent]), ...(shouldSign ? ['-S'] : [])];
  // None of the item's text: a forge acts on `[skip ci]`, `fixes #1` or `/merge` in a commit message.
  const message = draft.isOpen ? title.replace(/^\w+/, 'Revise') : title;
  return upstream.git(['commit-tree', ...flags, draft.tree], `${message}\n`, env);
}

/** Never forces, so nothing that someone else pushed can be lost. */
export async function pushDraft(
  { upstream, draft, forge, account, signInError, needsFork }: Submission,
  commit: string,
  onBeforePush: (fork: string | undefined) => void,
): Promise<PushResult> {
  const { branch } = draft;
  const fork = needsFork ? await account?.fork() : draft.fork;
  const remote = upstream.getRemote(fork);
  if (needsFork) await waitForFork(remote);
  const push = (options: string[]): Promise<string> => pushRemote(remote, `${commit}:refs/heads/${branch}`, ...options);
  const options = forge ? [] : getGitLabOptions(upstream);
  onBeforePush(fork);
  const stderr = await push(options).catch((error) => {
    if (options.length > 0 && /option/i.test(error.message)) return push([]);
    throw addPushHint(error, fork, signInError);
  });
  const links = [...stderr.matchAll(/^remote: +(https?:\/\/[!-~]+)\s*$/gm)].map(([, link = '']) => link);
  const link = links.findLast((candidate) => /pull|merge|compare/.test(candidate));
  return { base: upstream.branch, branch, fork, link };
}

/** GitLab opens a merge request from these and the commit message. Other servers ignore or reject them. */
function getGitLabOptions({ reached, branch }: Upstream): string[] {
  // Without `target_project`, GitLab targets the parent project of a registry that is a fork.
  const project = getWebUrl(reached)?.pathname.slice(1);
  const options = project ? ['create', `target=${branch}`, `target_project=${project}`, 'remove_source_branch'] : [];
  return options.map((option) => `--push-option=merge_request.${option}`);
}

function addPushHint(error: LessonsError, fork: string | undefined, signInError?: LessonsError): LessonsError {
  const { code, message } = error;
  // A fork that is behind would get the registry's newer CI files with the branch.
  if (fork && /create or update workflow/.test(message))
    return new LessonsError(code, message, { hint: `Press "Sync fork" on the page of ${fork}, and propose again.` });
  if (signInError && code === 'auth')
    return new LessonsError(code, `${message}. ${signInError.message}`, { hint: signInError.hint });
  return error;
}

/** GitHub makes a fork in the background. */
async function waitForFork(fork: Remote): Promise<void> {
  const deadline = Date.now() + 2 * getIdleTimeoutMs();
  let reason = 'it is empty';
  for (let delay = 250; Date.now() < deadline; delay = Math.min(2 * delay, 4000)) {
    try {
      if ((await listRefs(fork, 'refs/heads/*')).refs.size > 0) return;
    } catch (error) {
      if (!hasCode(error, 'git-failed', 'auth')) throw error;
      reason = (error as Error).message;
    }
    await sleep(delay);
  }
  throw new LessonsError('timeout', `Your fork is not ready: ${reason}`, { hint: 'Try again in a few minutes.' });
}

/** `knownUrl` is what an earlier push of this branch led to. */
export async function openPullRequest(
  { draft: { isOpen, isCurrent }, checked: { title, body }, forge, account, signInError }: Submission,
  pushed: PushResult,
  knownUrl: string | undefined,
): Promise<PullRequestResult> {
  const repeatOutcome = isCurrent ? 'unchanged' : 'updated';
  const url = pushed.link ?? knownUrl ?? (forge ? getCompareUrl(forge, pushed) : null);
  if (!account) {
    const exists = /\/(merge_requests|pulls?|pull-requests)\/\d+$/.test(url ?? '');
    if (exists) return { outcome: isOpen ? repeatOutcome : 'opened', url };
    return { outcome: 'pushed', url, ...(signInError && { error: toFailure(signInError) }) };
  }
  try {
    const existing = isOpen ? await account.findPullRequest(pushed) : undefined;
    return {
      outcome: existing ? repeatOutcome : 'opened',
      url: existing ?? (await account.openPullRequest(pushed, title, body)),
    };
  } catch (error) {
    if (!hasCode(error, 'forge', 'unreachable')) throw error;
    return { outcome: 'pushed', url, error: toFailure(error) };
  }
}
