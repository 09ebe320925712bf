import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startPreview } from '../../src/api/preview.ts';
import { computeSha256 } from '../../src/format/digest.ts';
import { buildSite, createMarkupRegistry, SPECIAL_CHARACTER_IDS } from '../site/support.ts';
import { createFixtureDirectory, createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createUser } from '../support/user.ts';
import { serveWithApache, serveWithNginx } from './site-servers.ts';
import { findAccessibilityViolations, launchBrowser } from './support/browser.ts';

const STARTER = fileURLToPath(new URL('../../registry', import.meta.url));
const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
const root = createTempDirectory();
const user = createUser();
let browser;
let nginx;

beforeAll(async () => {
  [browser, nginx] = await Promise.all([launchBrowser(), serveWithNginx(root)]);
  expect(await user.lessons('build', STARTER, '--out', root, '--site', '--source', 'acme/kb')).toMatchObject({
    status: 0,
  });
  await user.lessons('sync', nginx.url);
});
afterAll(() => Promise.all([browser?.close(), nginx?.stop()]));

/** Fails the test if the page logs an error, such as a CSP violation, or requests a URL outside `base`. */
async function openPage(path, { base = nginx.url, mayFail = false, ...options } = {}) {
  const page = await browser.newPage(options);
  const errors = [];
  page.on('console', (message) => !mayFail && message.type() === 'error' && errors.push(message.text()));
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('request', (request) => !request.url().startsWith(base) && errors.push(request.url()));
  onTestFinished(async () => {
    await page.context().close();
    expect(errors).toEqual([]);
  });
  await page.goto(base + path);
  return page;
}

const publishSite = (name, registry) => buildSite(registry, { out: join(root, name) });
const pollValue = (read) => expect.poll(read, { timeout: 20_000 });

async function getResultIds(page) {
  await page.waitForSelector('#results[aria-busy=false]');
  return page.locator('#results code').allTextContents();
}

describe('browsing', () => {
  it('returns the results of `lessons search`', async () => {
    const page = await openPage('');
    for (const query of ['stash', 'force pu', 'pyhton buffer', 'ebase', 'git push -u', '<b>&%#']) {
      await page.fill('#q', query);
      const expected = await user.json('search', '--limit', '20', '--', query);
      expect(await getResultIds(page), query).toEqual(expected.map(({ id }) => id));
    }
    await page.fill('#q', 'zzzzqq');
    expect(await getResultIds(page)).toEqual([]);
    expect(await page.textContent('#results')).toContain('Nothing matches');
    await page.waitForURL(`${nginx.url}?q=zzzzqq`);
  });

  it('handles later keystrokes without network requests', async () => {
    const page = await openPage('');
    await page.focus('#q');
    const requests = [];
    page.on('request', (request) => requests.push(request));
    await page.keyboard.type('s');
    await pollValue(() => requests.some((request) => request.url().includes('bundle'))).toBe(true);
    await Promise.all(requests.map(async (request) => (await request.response()).finished()));
    await page.route('**/*.bin', () => {});
    await page.keyboard.type('tash');
    expect(await getResultIds(page)).toContain('git/stash-untracked');
  });

  it('filters by type, kind and tag, in links that can be shared', async () => {
    const page = await openPage('');
    await page.getByRole('button', { name: /^skill/i }).click();
    expect(await getResultIds(page)).toEqual(['bisect-regression']);
    await page.getByRole('button', { name: 'Clear filters' }).click();
    await page.fill('#q', 'files');
    for (const name of [/^pitfall/i, /^tool:git/, /^severity:data-loss/])
      await page.getByRole('button', { name }).click();
    const expected = await user.json(
      'search',
      'files',
      '--limit',
      '20',
      '--kind',
      'pitfall',
      '--tag',
      'tool:git',
      '--tag',
      'severity:data-loss',
    );
    expect(expected.length).toBeGreaterThan(1);
    expect(await getResultIds(page)).toEqual(expected.map(({ id }) => id));
    expect(await getResultIds(await openPage(page.url().slice(nginx.url.length)))).toEqual(
      expected.map(({ id }) => id),
    );
  });

  it('shows more results, and restores them on back navigation', async () => {
    const page = await openPage('');
    expect(await getResultIds(page)).toHaveLength(20);
    await page.click('#more');
    const all = await getResultIds(page);
    expect(all).toHaveLength(60);
    await page.locator('#results a').last().click();
    await page.waitForSelector('.prose');
    await page.goBack();
    expect(await getResultIds(page)).toEqual(all);
  });

  it('goes from a search to a copied command by keyboard alone', async () => {
    const page = await openPage('', { permissions: ['clipboard-read', 'clipboard-write'] });
    await page.keyboard.type('/stash untracked');
    await getResultIds(page);
    for (const key of ['ArrowDown', 'ArrowDown', 'ArrowUp', 'Enter']) await page.keyboard.press(key);
    await page.waitForURL(/stash-untracked/);
    expect(await page.textContent('h1')).toBe('Stash untracked files too');
    await page.locator('.command button').first().press('Enter');
    await pollValue(() => page.evaluate('navigator.clipboard.readText()')).toBe(
      'lessons sync https://github.com/acme/kb --only git/stash-untracked',
    );
  });

  it('opens items with special characters in their ids, and defaults the source to the site URL', async () => {
    await publishSite(
      'odd',
      Object.fromEntries(SPECIAL_CHARACTER_IDS.map((id) => [`lessons/${id}.md`, renderLesson(id)])),
    );
    const page = await openPage('odd/');
    for (const id of SPECIAL_CHARACTER_IDS) {
      await page.goto(`${nginx.url}odd/?${new URLSearchParams({ q: id })}`);
      await getResultIds(page);
      await page.getByRole('link', { name: id, exact: true }).click();
      await page.waitForURL(/html$/);
      expect(await page.textContent('h1')).toBe(id);
      expect(await page.textContent('.command')).toContain(`lessons sync ${nginx.url}odd --only`);
    }
  });

  it('can be read without JavaScript', async () => {
    const page = await openPage('', { javaScriptEnabled: false });
    await page.getByRole('link', { name: 'See all items' }).click();
    await page.getByRole('link', { name: 'git/stash-untracked' }).click();
    expect(await page.innerText('main')).toMatch(/git stash push -u.*When it fires.*--only git\/stash-untracked/s);
  });

  it('asks for a reload when the site is replaced while a page is open', async () => {
    await publishSite('moving', { 'lessons/a.md': renderLesson('Alpha') });
    const page = await openPage('moving/', { mayFail: true });
    await getResultIds(page);
    await publishSite('moving', { 'lessons/b.md': renderLesson('Beta') });
    await page.fill('#q', 'alpha');
    await pollValue(() => page.textContent('#count')).toContain('reload the page');
  });

  it.each([
    ['desktop', 'light', {}],
    ['desktop', 'dark', {}],
    ['phone', 'light', PHONE],
    ['phone', 'dark', PHONE],
  ])('has no axe violation and no horizontal overflow: %s, %s', async (_, colorScheme, device) => {
    const page = await openPage('all.html', { colorScheme, ...device });
    const views = {
      'all.html': '.all-items',
      '?q=git&kind=pitfall': 'mark',
      'lessons/git/stash-untracked.html': '.copy',
      'skills/bisect-regression.html': '.copy',
      'try.html#command=git+stash+-u;git+reset+--hard': '#nearly',
    };
    for (const [path, ready] of Object.entries(views)) {
      await page.goto(nginx.url + path);
      await page.waitForSelector(ready);
      expect(await findAccessibilityViolations(page), path).toEqual([]);
      expect(await page.evaluate('document.documentElement.scrollWidth'), path).toBeLessThanOrEqual(
        page.viewportSize().width,
      );
    }
  });
});

describe('try it', () => {
  it('evaluates `when` in the state of an example, and a `finish` rule', async () => {
    const keys = `action: ask
when: {branch: main}
match: {calls: [{command: make}], finish: [{edited: '*.ts', unlessRan: make}]}
examples: {fires: [{command: make, state: {branch: main}}]}`;
    await publishSite('state', createFixtureDirectory({ 'lessons/deploy.md': renderLesson('Deploy', keys) }));
    const page = await openPage('state/try.html', PHONE);
    await page.locator('.examples a').click();
    await pollValue(() => page.locator('#fired').textContent()).toContain('Asks');
    expect(await page.textContent('#summary')).toBe('1 lesson fires, and the user is asked.');
    await page.locator('[name=branch]').fill('fix');
    await pollValue(() => page.locator('#nearly').textContent()).toContain('the branch is fix');
    expect(await findAccessibilityViolations(page)).toEqual([]);
    await page.goto(`${nginx.url}state/try.html#edited=a.ts&branch=main`);
    await pollValue(() => page.locator('#fired').textContent()).toContain('returned to work');
  });

  const getFiredIds = (page) =>
    page
      .locator('#fired a')
      .evaluateAll((links) => links.map((a) => /lessons\/(.*)\.html/.exec(a.getAttribute('href'))[1]).sort());

  it('fires what `lessons match` fires', async () => {
    const page = await openPage('try.html');
    const inputs = [
      ['Command', { command: 'cd app && sudo git -C lib stash; git reset --hard' }],
      ['Prompt', { prompt: 'please stash my changes' }],
      ['Error', { error: 'error: externally-managed-environment' }],
      ['File', { path: 'e2e/a.ts', content: 'wait("networkidle")' }],
    ];
    for (const [mode, input] of inputs) {
      await page.getByRole('radio', { name: mode }).check();
      for (const [name, text] of Object.entries(input)) await page.fill(`[name=${name}]`, text);
      const options = Object.entries(input).map(([name, text]) => `--${name}=${text}`);
      const expected = (await user.json('match', ...options)).map(({ id }) => id).sort();
      expect(expected, mode).not.toEqual([]);
      await pollValue(() => getFiredIds(page)).toEqual(expected);
    }
  });

  it('selects the lessons that `lessons match` selects', async () => {
    const renderAdvice = (id, frontmatter) => renderLesson(id, `${frontmatter}\nmatch: {keywords: [alpha]}`);
    const files = Object.fromEntries([...'abcde'].map((id) => [`lessons/${id}.md`, renderAdvice(id, '')]));
    files['lessons/low.md'] = renderAdvice('low', 'confidence: 0.2');
    await publishSite('selection', createFixtureDirectory(files));
    const author = createUser();
    writeFiles(author.agents, files);
    const matches = await author.json('match', '--prompt', 'alpha');
    const page = await openPage('selection/try.html#prompt=alpha');
    await pollValue(() => getFiredIds(page)).toEqual(matches.map(({ id }) => id));
    const omittedIds = await page.locator('#fired li', { hasText: 'Not injected' }).locator('a').allTextContents();
    expect(omittedIds).toEqual(['d', 'e']);
    expect(matches.filter(({ injected }) => !injected).map(({ id }) => id)).toEqual(omittedIds);
    expect(await page.textContent('#nearly')).toMatch(/low.*minConfidence/s);
  });

  it("follows a lesson's example, and explains a near miss", async () => {
    const page = await openPage('lessons/git/stash-untracked.html');
    await page.getByRole('link', { name: 'git stash -u', exact: true }).click();
    expect(await page.textContent('#nearly')).toMatch(/Stash untracked files too.*But.*-u/s);
    expect(await page.textContent('#summary')).toBe('Nothing fires.');
    await page.fill('[name=command]', 'git stash');
    await pollValue(() => page.textContent('#summary')).toBe('1 lesson fires, and the call is stopped.');
    expect(page.url()).toBe(`${nginx.url}try.html#command=git+stash`);
  });

  it('times out a catastrophic pattern, and still evaluates the others', async () => {
    await publishSite('slow', {
      'lessons/a.md': renderLesson('Slow', "match: {patterns: ['(a+)+$']}"),
      'lessons/b.md': renderLesson('Quick', "match: {patterns: ['a!']}"),
    });
    const page = await openPage(`slow/try.html#prompt=${'a'.repeat(60)}!`);
    expect(await page.textContent('#unchecked')).toMatch(/Slow.*timed out/s);
    expect(await getFiredIds(page)).toEqual(['b']);
  });
});

describe("an item's text", () => {
  const externalRequests = [];
  const externalServer = createServer((request, response) => response.end(externalRequests.push(request.url) && ''));
  let registry;

  beforeAll(async () => {
    await once(externalServer.listen(0, '127.0.0.1'), 'listening');
    registry = createMarkupRegistry(`http://127.0.0.1:${externalServer.address().port}`);
  });
  afterAll(() => externalServer.close());

  it('runs and loads nothing on any page, even with the CSP disabled', async () => {
    const { out } = await publishSite('markup', registry);
    const page = await openPage('markup/', { bypassCSP: true });
    const pages = Object.keys(readFiles(out)).filter((path) => path.endsWith('.html'));
    for (const path of pages) await page.goto(`${nginx.url}markup/${path}`);
    await page.goto(`${nginx.url}markup/?q=script+img&tag=<img src=x>`);
    await page.click('#clear');
    expect(await getResultIds(page)).toContain('markup');
    await page.goto(`${nginx.url}markup/try.html#command=run+<img src=x>+trigger+word`);
    await page.waitForSelector('#fired');
    await page.goto(`${nginx.url}markup/skills/bundle.html`, { waitUntil: 'networkidle' });
    expect(await page.locator('.prose img').count()).toBe(1);
    expect(externalRequests).toEqual([]);
  });

  it('is blocked by the CSP if it is injected as markup', async () => {
    const { out, files } = await publishSite('policy', registry);
    writeFiles(out, {
      'all.html': files['all.html'].replace('</main>', `${registry['skills/bundle/page.html']}</main>`),
    });
    const page = await openPage('policy/all.html', { mayFail: true });
    await page.waitForLoadState('networkidle');
    expect(externalRequests).toEqual([]);
  });

  it('is not rendered from content/, even on a server that sends no default content type', async () => {
    const { out } = await buildSite(registry);
    const apache = await serveWithApache(out);
    const page = await browser.newPage();
    onTestFinished(() => page.close().then(apache.stop));
    const raw = `content/${computeSha256(registry['skills/bundle/page.html'])}`;
    for (const base of [apache.url, `${nginx.url}markup/`])
      await expect(page.goto(base + raw)).rejects.toThrow('Download is starting');
    expect(externalRequests).toEqual([]);
    rmSync(join(out, '.htaccess'));
    await page.goto(`${apache.url}${raw}?unguarded`);
    await pollValue(() => externalRequests).toEqual(['/ran']);
  });
});

it('reloads a preview through an error and its fix', async () => {
  const dir = createFixtureDirectory({ 'lessons/a.md': renderLesson('First') });
  const { url, close } = await startPreview({ dir, port: 0 });
  onTestFinished(close);
  const page = await openPage('lessons/a.html', { base: url, mayFail: true });
  for (const [text, name] of [
    ['---\nunclosed', '1 error'],
    [renderLesson('Second'), 'Second'],
  ]) {
    writeFiles(dir, { 'lessons/a.md': text });
    await page.getByRole('heading', { name, level: 1 }).waitFor();
  }
  await page.fill('#q', 'second');
  await page.keyboard.press('Enter');
  expect(await getResultIds(page)).toEqual(['a']);
});
