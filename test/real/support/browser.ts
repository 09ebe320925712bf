import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { createTempDirectory } from '../../support/files.ts';
import { unpackDebianPackages } from './apt.ts';

const AXE = createRequire(import.meta.url)('axe-core').source;

/** Debian's Chromium: the one on PATH, or else an unpacked copy. It can look up no name, so it reaches only loopback. */
export function launchBrowser() {
  const installed = process.env.PATH.split(delimiter)
    .map((dir) => join(dir, 'chromium'))
    .find(existsSync);
  const unpacked = installed ? undefined : unpackDebianPackages('chromium', 'fonts-dejavu-core');
  return chromium.launch({
    executablePath: installed ?? join(unpacked.root, 'usr/lib/chromium/chromium'),
    env: { ...process.env, ...(unpacked && { ...unpacked.env, XDG_DATA_HOME: join(unpacked.root, 'usr/share') }) },
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
}

/** Returns a Puppeteer browser, because Playwright cannot open a page in an unpatched Firefox ESR. It resolves no host name. */
export async function launchFirefox() {
  const { launch } = await import('puppeteer-core');
  const { root, env } = unpackDebianPackages('firefox-esr', 'fonts-dejavu-core');
  return launch({
    browser: 'firefox',
    executablePath: join(root, 'usr/lib/firefox-esr/firefox-esr'),
    env: { ...env, HOME: createTempDirectory(), XDG_DATA_HOME: join(root, 'usr/share') },
    extraPrefsFirefox: { 'network.dns.disabled': true, 'network.proxy.type': 0 },
    timeout: 120_000,
  });
}

/** What axe finds wrong with a page, as `impact rule: element` lines. */
export async function findAccessibilityViolations(page) {
  await page.evaluate(AXE);
  const { violations } = await page.evaluate('axe.run({ preload: false })');
  return violations.flatMap(({ impact, id, nodes }) => nodes.map(({ html }) => `${impact} ${id}: ${html}`));
}
