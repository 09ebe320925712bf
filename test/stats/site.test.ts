import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { STASH } from '../hosts/support.ts';
import { serveRepository } from '../sources/fetch-helpers.ts';
import { createTempDirectory } from '../support/files.ts';
import { createUser } from '../support/user.ts';
import { getWeekAgo, renderUsageFile, writeUsageBranch } from './support.ts';

test('the usage page is built from the remote, and only on request', async () => {
  const { dir, bare } = await serveRepository({ 'kit/lessons/stash.md': STASH });
  await writeUsageBranch(bare, {
    [`${getWeekAgo(0)}/a.json`]: renderUsageFile({
      0: { stash: { paused: 5, overridden: 5 }, '<script>': { paused: 1 } },
      2: { stash: { paused: 2 } },
    }),
    [`${getWeekAgo(0)}/b.json`]: '{',
  });
  const out = createTempDirectory();
  const build = (...flags) => createUser().lessons('build', join(dir, 'kit'), '--out', out, ...flags);
  const readPage = (name) => readFileSync(join(out, name), 'utf8');
  expect(await build('--site', '--usage')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('b.json: It is not JSON'),
  });
  expect(readPage('usage.html')).toMatch(
    /lessons edit .*lesson:stash.*href="lessons\/stash.html".*<td>7<\/td>.*0, 2, 0, 5</s,
  );
  expect(readPage('usage.html')).not.toContain('script&');
  expect(readPage('index.html')).toContain('usage.html');
  await build('--site');
  expect(existsSync(join(out, 'usage.html'))).toBe(false);
  expect(readPage('index.html')).not.toContain('usage.html');
});
