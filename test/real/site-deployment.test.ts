// The catalogue as a team deploys it: a registry on Gitea, its site on Apache, and a reader with Firefox.
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { computeSha256 } from '../../src/format/digest.ts';
import { buildSite, decodeEntities, extractCommands, PIXEL_PNG } from '../site/support.ts';
import { readFiles } from '../support/files.ts';
import { createRepository, execGit } from '../support/git.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createUser, LESSONS, runProgram } from '../support/user.ts';
import { serveWithApache } from './site-servers.ts';
import { launchFirefox } from './support/browser.ts';
import { startGitea } from './support/gitea.ts';

const ITEMS = {
  'lessons/git.md': renderLesson('Git'),
  'lessons/git/stash.md': renderLesson(
    'Stash untracked files',
    'action: pause\ntags: [vcs]\nmatch: {calls: [{command: git stash}]}\nexamples: {fires: [git stash]}',
  ),
  'lessons/café #1.md': renderLesson('Special characters'),
  'skills/report/SKILL.md': renderSkill('report', 'Fill in `page.html`. ![A pixel](pixel.png)'),
  'skills/report/page.html': '<html><script>document.title = "ran"</script>',
  'skills/report/pixel.png': PIXEL_PNG,
};
let gitea;
let apache;
let site;

beforeAll(async () => {
  gitea = await startGitea('maintainer');
  const { api, token } = gitea.users.maintainer;
  await api('POST', '/user/repos', { name: 'kb', default_branch: 'main' });
  const checkout = createRepository(
    Object.fromEntries(Object.entries(ITEMS).map(([path, text]) => [`team kb/${path}`, text])),
  );
  execGit(
    checkout,
    'remote',
    'add',
    'origin',
    `${gitea.url.replace('//', `//maintainer:${token}@`)}/maintainer/kb.git`,
  );
  execGit(checkout, 'push', '--quiet', 'origin', 'main');
  site = await buildSite(join(checkout, 'team kb'));
  apache = await serveWithApache(site.out);
});
afterAll(() => Promise.all([gitea?.stop(), apache?.stop()]));

it("installs one item from Gitea with the command on the item's page", async () => {
  const user = createUser();
  const [command] = extractCommands(site.files['lessons/git.html']);
  expect(command).toContain(`sync ${gitea.url}/maintainer/kb`);
  const script = `lessons() { "$0" '${LESSONS}' "$@"; }; ${command}`;
  const result = await runProgram('sh', ['-c', script, process.execPath], { cwd: user.home, env: user.env });
  expect(result, result.stderr).toMatchObject({ status: 0 });
  expect(Object.values(readFiles(join(user.agents, 'lessons')))).toEqual([ITEMS['lessons/git.md']]);
});

it('links each item to its source on Gitea', async () => {
  const pages = Object.keys(site.files).filter((path) => dirname(path) === 'lessons');
  expect(pages).toHaveLength(2);
  for (const page of pages) {
    const link = decodeEntities(/href="([^"]*)">Edit the source/.exec(site.files[page])[1]);
    const response = await fetch(link);
    expect(response.status, link).toBe(200);
    // Gitea redirects to the file's page.
    expect(response.url).toBe(link.replace('/tree/', '/src/branch/'));
    expect(await response.text(), link).toContain(/<h1>(.*)<\/h1>/.exec(site.files[page])[1]);
  }
});

it('serves every file unchanged from Apache, raw files as downloads, and a source for `sync`', async () => {
  for (const path of Object.keys(site.files).filter((name) => name !== '.htaccess')) {
    const response = await fetch(apache.url + path);
    expect(computeSha256(new Uint8Array(await response.arrayBuffer())), path).toBe(computeSha256(site.bytes(path)));
    if (path.startsWith('content/')) expect(response.headers.get('content-type')).toBe('application/octet-stream');
  }
  const user = createUser();
  await user.lessons('sync', apache.url, '--only', 'report');
  expect(readFiles(join(user.agents, 'skills'), 'hex')).toEqual(readFiles(join(site.dir, 'skills'), 'hex'));
});

it('can be searched, filtered, read and tried in Firefox', async () => {
  const browser = await launchFirefox();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  const pollValue = (read) => expect.poll(read, { timeout: 30_000 });
  const pollTexts = (selector) =>
    pollValue(() => page.$$eval(selector, (elements) => elements.map(({ textContent }) => textContent)));
  const followLink = (selector) => Promise.all([page.waitForNavigation(), page.click(selector)]);
  const resultIds = '#results[aria-busy=false] code';

  await page.goto(apache.url);
  await pollTexts(resultIds).toHaveLength(4);
  await page.click('[value=skill]');
  await pollTexts(resultIds).toEqual(['report']);
  await page.evaluate('history.back()');
  await pollTexts(resultIds).toHaveLength(4);
  await page.type('#q', 'untracked');
  await pollTexts(resultIds).toEqual(['git/stash']);
  await page.click('#results a');
  await pollTexts('.examples a').toHaveLength(1);
  await page.click('.examples a');
  await pollTexts('#summary').toEqual(['1 lesson fires, and the call is stopped.']);

  await page.goto(`${apache.url}skills/report.html`);
  await pollValue(() => page.evaluate("document.querySelector('.prose img').naturalWidth")).toBe(1);
  // The stylesheet uses nesting and `light-dark()`.
  expect(await page.evaluate("getComputedStyle(document.querySelector('.top .brand')).color")).toBe('rgb(27, 34, 32)');
  await followLink('.prose a');
  await pollTexts('.prose code').toEqual([ITEMS['skills/report/page.html']]);
  expect(await page.title()).toContain('page.html');
  expect(errors).toEqual([]);
});
