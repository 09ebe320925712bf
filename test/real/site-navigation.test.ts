// The catalogue with a long list, on a phone, and when its data does not load.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { buildSite } from '../site/support.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { serveWithNginx } from './site-servers.ts';
import { findAccessibilityViolations, launchBrowser } from './support/browser.ts';

const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
let browser;
let nginx;
let site;

beforeAll(async () => {
  const lessons = Array.from({ length: 120 }, (_, index) => [
    `lessons/l${index}.md`,
    renderLesson(`Lesson ${index}`, `tags: [topic-${index}]`),
  ]);
  site = await buildSite({
    ...Object.fromEntries(lessons),
    'lessons/push.md': renderLesson(
      'Rejected push',
      'match: {errors: [non-fast-forward]}\nexamples: {fires: [{command: git push, error: non-fast-forward}]}',
    ),
    'skills/long/SKILL.md': renderSkill('long', '```\ncode\n```\n'.repeat(40)),
    'skills/long/notes.md': 'Notes',
  });
  [browser, nginx] = await Promise.all([launchBrowser(), serveWithNginx(site.out)]);
});
afterAll(() => Promise.all([browser?.close(), nginx?.stop()]));

async function openPage(url, options) {
  const page = await browser.newPage(options);
  onTestFinished(() => page.context().close());
  if (url) await page.goto(url);
  return page;
}

const pollValue = (read) => expect.poll(read, { timeout: 20_000 });
const pollCount = (page) => pollValue(() => page.textContent('#count'));

it.each([
  ['desktop', {}],
  ['phone', PHONE],
])('lists all tags without scrolling away, and finds one: %s', async (_, device) => {
  const page = await openPage(nginx.url, device);
  await page.waitForSelector('#results[aria-busy=false]');
  await page.getByRole('button', { name: 'All 120 tags' }).click();
  expect(await page.locator('[name=tag]').count()).toBe(120);
  const { x, y } = await page.locator('[name=tag]').first().boundingBox();
  expect(Math.min(x, y)).toBeGreaterThan(0);
  expect(await page.evaluate("document.querySelector('.tag-buttons').scrollWidth")).toBeLessThanOrEqual(360);
  await page.getByRole('searchbox', { name: 'Find a tag' }).fill('IC-77');
  expect(await findAccessibilityViolations(page)).toEqual([]);
  await page.locator('[name=tag]').click();
  await pollValue(() => page.locator('#results code').allTextContents()).toEqual(['l77']);
});

it('adds a history entry for a filter, and restores the position after back navigation and reload', async () => {
  const page = await openPage(nginx.url);
  await page.waitForSelector('#results[aria-busy=false]');
  await page.getByRole('button', { name: /^skill/i }).click();
  await pollCount(page).toBe('1 result');
  await page.goBack();
  await pollCount(page).toBe('122 items');
  await page.goForward();
  await pollCount(page).toBe('1 result');
  await page.goBack();

  await page.click('#more');
  const link = page.locator('#results a').nth(50);
  await link.scrollIntoViewIfNeeded();
  const position = await page.evaluate('scrollY');
  expect(position).toBeGreaterThan(2000);
  await link.click();
  await page.waitForSelector('.prose', { state: 'attached' });
  await page.goBack();
  await pollValue(() => page.evaluate('scrollY')).toBe(position);
  await page.evaluate('scrollBy(0, -500)');
  await page.reload();
  await pollValue(() => page.evaluate('scrollY')).toBe(position - 500);
});

it("reaches a long skill's files with a few keys", async () => {
  const page = await openPage(`${nginx.url}skills/long.html`);
  for (const key of ['Tab', 'Enter', 'Tab', 'Tab', 'Enter', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await pollValue(() => page.textContent('h1')).toBe('notes.md');
});

it('tries every field of an example, until the visitor picks another kind of input', async () => {
  const page = await openPage(`${nginx.url}lessons/push.html`);
  await page.click('.examples a');
  await pollValue(() => page.textContent('#summary')).toBe('1 lesson fires.');
  expect(await page.locator('textarea:visible').count()).toBe(2);
  await page.getByRole('radio', { name: 'Prompt' }).check();
  await page.getByRole('radio', { name: 'Command' }).check();
  await pollValue(() => page.textContent('#summary')).toBe('Nothing fires.');
});

it.each(['index.html', 'try.html'])('says that %s needs a server when it is opened from disk', async (name) => {
  const page = await openPage(pathToFileURL(join(site.out, name)).href);
  await page.getByText('lessons preview').waitFor();
  await page.goto(nginx.url + name);
  expect(await page.getByText('lessons preview').count()).toBe(0);
});

it('shows a message instead of stale results while requests hang, and then recovers', async () => {
  const page = await openPage();
  const routes = [];
  await page.route('**/*.bin', (route) => routes.push(route));
  await page.goto(nginx.url);
  await page.fill('#q', 'rejected');
  await pollCount(page).toBe('Waiting for the server…');
  await pollValue(() => page.locator('#results li').count()).toBe(0);
  await page.route('**/*.bin', (route) => route.continue());
  for (const route of routes) await route.continue();
  await pollCount(page).toBe('1 result');
});
