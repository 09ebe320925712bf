// The part of GitHub's REST API that `propose` uses, as GitHub Enterprise serves it, in front of a real git server.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { addMaintainerCheckout } from './support.ts';

/** A user's token is `NAME-token`. Only `writer` and the app `ghs_app` may push to acme/team. `refuse` overrides responses by request. */
export async function startGitHub(files) {
  const server = await startGitServer();
  const github = { ...server, ...addMaintainerCheckout(server.host('acme/team', files)), pulls: [], refuse: {} };
  const getBarePath = (name) => join(server.root, `${name}.git`);
  const describeRepository = (full_name, user) => ({
    full_name,
    private: false,
    permissions: { push: user !== 'ghs_app' && mayPush(user, full_name) },
  });
  const mayPush = (user, name) => name.startsWith(`${user}/`) || ['writer', 'ghs_app'].includes(user);

  function routeRequest(method, { pathname, searchParams }, user, body) {
    const path = `${method} ${pathname.replace('/api/v3', '')}`;
    if (path === 'GET /meta') return [200, {}];
    if (!user) return [401, { message: 'Bad credentials' }];
    if (github.refuse[path]) return github.refuse[path];
    if (path === 'GET /repos/acme/team') return [200, describeRepository('acme/team', user)];
    if (path === 'POST /repos/acme/team/forks') {
      // The response precedes the fork's creation, and its name may differ.
      const fork = `${user}/team-1`;
      const clone = () =>
        execGit(
          server.root,
          'clone',
          '--quiet',
          '--bare',
          '-c',
          'http.receivepack=true',
          getBarePath('acme/team'),
          getBarePath(fork),
        );
      if (!existsSync(getBarePath(fork))) setTimeout(clone, 200);
      return [202, describeRepository(fork, user)];
    }
    if (path === 'GET /repos/acme/team/pulls') {
      const open = github.pulls.filter(
        ({ state, head }) => state === 'open' && head.label === searchParams.get('head'),
      );
      return [200, searchParams.get('page') > 1 ? [] : open];
    }
    if (path !== 'POST /repos/acme/team/pulls') return [404, { message: 'Not Found' }];
    const [ref, owner = 'acme'] = body.head.split(':').reverse();
    const [full_name, label] = [owner === 'acme' ? 'acme/team' : `${owner}/team-1`, `${owner}:${ref}`];
    const isTaken = github.pulls.some(({ state, head }) => state === 'open' && head.label === label);
    if (
      isTaken ||
      body.body.length > 65_536 ||
      !body.title ||
      body.base !== 'main' ||
      !execGit(getBarePath(full_name), 'branch', '--list', ref)
    )
      return [422, { message: 'Validation Failed' }];
    const html_url = `${server.url}/acme/team/pull/${github.pulls.length + 1}`;
    github.pulls.push({ ...body, state: 'open', html_url, head: { ref, label, repo: { full_name } } });
    return [201, github.pulls.at(-1)];
  }

  server.intercept = (request, response) => {
    const url = new URL(request.url, server.url);
    const [scheme, value = ''] = (request.headers.authorization ?? '').split(' ');
    const user = /(\w+)-token$/.exec(scheme === 'Basic' ? atob(value) : value)?.[1];
    if (url.pathname.startsWith('/api/v3/')) {
      (request.method === 'POST' ? json(request) : Promise.resolve()).then((body) => {
        const [status, responseBody, headers] = request.headers['user-agent']
          ? routeRequest(request.method, url, user, body)
          : [403, {}];
        response
          .writeHead(status, { 'content-type': 'application/json', 'x-github-request-id': '1', ...headers })
          .end(JSON.stringify(responseBody));
      });
      return true;
    }
    if (!request.url.includes('git-receive-pack') || mayPush(user, url.pathname.slice(1))) return false;
    return response.writeHead(user ? 403 : 401, { 'www-authenticate': 'Basic realm="GitHub"' }).end();
  };
  return github;
}
