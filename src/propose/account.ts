// An authenticated client of a forge's REST API.
import { formatBasicAuthorization, getHostTokens, type Login, queryCredentialHelpers } from '../sources/http/auth.ts';
import type { Source } from '../sources/source.ts';
import {
  createForgeError,
  type Forge,
  type ForgeResponse,
  formatHeadRef,
  getRepositoryOwner,
  type PullRequest,
  requestForge,
} from './forge.ts';

interface Repository {
  full_name: string;
  private?: boolean;
  permissions?: { push?: boolean; admin?: boolean };
}

interface Pull {
  html_url: string;
  head?: { ref?: string; repo?: Repository | null };
}

const MAX_PAGES = 100;
// The limit of GitHub for a pull request body.
const MAX_BODY_CHARACTERS = 65_536;

export class Account {
  private constructor(
    readonly forge: Forge,
    readonly login: Login,
    readonly repository: Repository,
  ) {}

  /** Returns undefined without credentials, and throws if all are rejected. An ssh source never prompts for a password. */
  static async signIn(forge: Forge, source: Source, username?: string): Promise<Account | undefined> {
    let firstError: Error | undefined;
    for (const token of [...getHostTokens(new URL(forge.page)), undefined]) {
      const login =
        token ?? (source.kind === 'http' ? await queryCredentialHelpers(source.address, { username }) : undefined);
      if (!login) break;
      const requestRepository = (address: string): Promise<ForgeResponse<Repository>> =>
        requestForge(address, formatAuthorization(forge, login));
      let response = await requestRepository(`${forge.api}/repos/${forge.repository}`);
      // A repository that was renamed.
      const redirectUrl = new URL(response.headers.location ?? 'about:blank', forge.api).href;
      if (redirectUrl.startsWith(`${forge.api}/`)) response = await requestRepository(redirectUrl);
      if (response.status === 200 && response.body?.full_name) {
        await login.report?.('approve');
        return new Account(forge, login, response.body);
      }
      const error = createForgeError(`use the API with ${login.from}`, response);
      if (error.code !== 'forge') throw error;
      firstError ??= error;
    }
    if (firstError) throw firstError;
    return undefined;
  }

  /** GitHub tells an app's installation, such as a workflow, that it may not push even if it may. It has no fork. */
  get needsFork(): boolean {
    return this.repository.permissions?.push === false && !this.login.password.startsWith('ghs_');
  }

  /** Creates the fork unless it exists, and returns its `owner/name`. */
  async fork(): Promise<string> {
    const { full_name: name } = this.repository;
    const path = `/repos/${name}/forks`;
    let response = await this.#request<Repository>(path, {});
    // GitHub returns the existing fork, or picks a free name. Gitea responds with 409 in both cases.
    const existing = response.status === 409 ? await this.#findFork() : undefined;
    if (response.status === 409 && !existing) response = await this.#request(path, { name: name.replace('/', '-') });
    const fork = (existing ?? (response.status < 300 ? response.body : undefined))?.full_name;
    if (fork && /^\w[\w.-]*\/[\w.-]+$/.test(fork)) return fork;
    throw createForgeError(`fork ${name}, to which you cannot push`, response);
  }

  /** A fork keeps its owner when it is renamed. */
  async findPullRequest({ branch, fork }: PullRequest): Promise<string | undefined> {
    const headRepository = fork ?? this.repository.full_name;
    const filter =
      this.forge.kind === 'github' ? `&head=${encodeURIComponent(formatHeadRef(branch, headRepository))}` : '';
    const isProposalPull = ({ head }: Pull): boolean =>
      head?.ref === branch && getRepositoryOwner(head.repo?.full_name ?? '') === getRepositoryOwner(headRepository);
    return (await this.#find('pulls', isProposalPull, `&state=open${filter}`))?.html_url;
  }

  async openPullRequest({ base, branch, fork }: PullRequest, title: string, text: string): Promise<string> {
    // Truncating within a line could leave an author's text outside its code span.
    const end = text.length > MAX_BODY_CHARACTERS ? text.lastIndexOf('\n', MAX_BODY_CHARACTERS) : text.length;
    const request = { title, body: text.slice(0, Math.max(end, 0)), base, head: formatHeadRef(branch, fork) };
    const response = await this.#request<Pull>(`/repos/${this.repository.full_name}/pulls`, request);
    if (response.status === 201 && response.body?.html_url) return response.body.html_url;
    throw createForgeError('open the pull request', response);
  }

  /** A token with only repository scope cannot read `/user`. */
  async #findFork(): Promise<Repository | undefined> {
    const user = (await this.#request<{ login?: string }>('/user')).body?.login;
    return this.#find<Repository>('forks', ({ full_name, permissions }) =>
      user ? getRepositoryOwner(full_name) === user : permissions?.admin === true,
    );
  }

  /** Gitea may return fewer than `limit` entries on any page, so only an empty page ends the list. */
  async #find<Entry>(list: string, predicate: (entry: Entry) => boolean, query = ''): Promise<Entry | undefined> {
    for (let page = 1; page <= MAX_PAGES; page++) {
      const response = await this.#request<Entry[]>(
        `/repos/${this.repository.full_name}/${list}?limit=50&page=${page}${query}`,
      );
      if (!Array.isArray(response.body))
        throw createForgeError(`list the ${list} of ${this.repository.full_name}`, response);
      const found = response.body.find(predicate);
      if (found || response.body.length === 0) return found;
    }
    return undefined;
  }

  #request<Body>(path: string, body?: object): Promise<ForgeResponse<Body>> {
    return requestForge(this.forge.api + path, formatAuthorization(this.forge, this.login), body);
  }
}

/** Gitea accepts a token or a password as Basic credentials. GitHub accepts only tokens. */
function formatAuthorization({ kind }: Forge, login: Login): string {
  return kind === 'github' ? `Bearer ${login.password}` : formatBasicAuthorization(login);
}
