import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { preview } from '../../src/api/index.ts';
import { computeSha256 } from '../../src/format/digest.ts';
import { createFixtureDirectory, readFiles, writeFiles } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';
import { createUser, LESSONS } from '../support/user.ts';

async function startPreview(files) {
  const dir = createFixtureDirectory(files);
  const builds = [];
  const { url, close } = await preview({ cwd: dir, port: 0, onBuild: (built) => builds.push(built) });
  onTestFinished(close);
  const sendRequest = async (path, options = {}) => {
    const [response] = await once(get(url, { path, ...options }), 'response');
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  return { dir, url, builds, sendRequest };
}

it('rebuilds when an item changes, and writes nothing', async () => {
  const { dir, builds, sendRequest } = await startPreview({ 'lessons/a.md': renderLesson('First') });
  expect((await sendRequest('/lessons/a.html')).body).toContain('First');
  writeFiles(dir, { 'unrelated.txt': '' });
  await sendRequest('/');
  expect(builds).toHaveLength(1);
  writeFiles(dir, {
    'lessons/a.md': null,
    'lessons/new/b.md': renderLesson('Second'),
    'lessons/c.md': renderLesson('Third'),
  });
  await expect.poll(() => builds.at(-1).items, { timeout: 20_000 }).toBe(2);
  expect((await sendRequest('/lessons/new/b.html')).body).toContain('Second');
  expect((await sendRequest('/lessons/a.html')).status).toBe(404);
  expect(Object.keys(readFiles(dir))).toEqual(['lessons/c.md', 'lessons/new/b.md', 'unrelated.txt']);
});

it('shows errors as text until they are fixed', async () => {
  const { dir, builds, sendRequest } = await startPreview({});
  expect(await sendRequest('/')).toMatchObject({ status: 500, body: expect.stringContaining('There are no lessons') });
  writeFiles(dir, { 'lessons/a.md': renderLesson('A', "match: {patterns: ['<b>(']}") });
  const { body } = await sendRequest('/lessons/a.html');
  expect(body).toContain('lessons/a.md:2');
  expect(body).not.toContain('<b>');
  expect(builds.at(-1)).toMatchObject({ items: null, diagnostics: [{ file: 'lessons/a.md' }] });
  writeFiles(dir, { 'lessons/a.md': renderLesson('A') });
  expect((await sendRequest('/lessons/a.html')).status).toBe(200);
});

it("shows validate's warnings, ignores an editor's lock, and styles a missing page", async () => {
  const { dir, builds, sendRequest } = await startPreview({ 'lessons/b.md': renderLesson('B') });
  symlinkSync('ana@laptop.1234:1700000000', join(dir, 'lessons/.#a.md'));
  writeFiles(dir, { 'lessons/a.md': renderLesson('A', 'macth: {keywords: [some phrase]}') });
  for (const path of ['/', '/lessons/a.html'])
    expect((await sendRequest(path)).body).toContain('did you mean <code>match</code>');
  expect(builds.at(-1).items).toBe(2);
  expect(builds.at(-1).diagnostics).toContainEqual(
    expect.objectContaining({ file: 'lessons/a.md', rule: 'near-miss-key' }),
  );
  expect((await sendRequest('/lessons/b.html')).body).not.toContain('lessons validate');
  expect(await sendRequest('/lessons/gone.html')).toMatchObject({
    status: 404,
    body: expect.stringMatching(/href="\.\.\/catalogue\/\w+\/style\.css".*<h1>Not found/s),
  });
});

it('rejects other Host headers, and serves only build output', async () => {
  const { url, sendRequest } = await startPreview({ 'lessons/a.md': renderLesson('A'), '.env': 'secret' });
  expect(new URL(url).hostname).toBe('127.0.0.1');
  for (const host of ['example.com', 'localhost.example.com', '127.0.0.1.example.com:80'])
    expect((await sendRequest('/', { headers: { host } })).status).toBe(403);
  expect((await sendRequest('/', { headers: { host: 'localhost:8000' } })).status).toBe(200);
  for (const path of ['/.env', '/../.env', '/%2e%2e/.env', '/lessons/a.md', '/%'])
    expect((await sendRequest(path)).status).toBe(404);
  expect((await sendRequest('/', { method: 'DELETE' })).status).toBe(405);
  expect((await sendRequest(`/content/${computeSha256(renderLesson('A'))}`)).headers).toMatchObject({
    'content-type': 'application/octet-stream',
    'x-content-type-options': 'nosniff',
  });
});

it('can be used as a sync source', async () => {
  const { url } = await startPreview({ 'lessons/a.md': renderLesson('A') });
  const user = createUser();
  await user.lessons('sync', url, '--name', 'draft');
  expect(readFiles(join(user.agents, 'lessons'))).toEqual({ 'draft/a.md': renderLesson('A') });
});

it('rejects a port that is in use or out of range, and a missing directory', async () => {
  const { dir, url } = await startPreview({ 'lessons/a.md': renderLesson('A') });
  await expect(preview({ dir, port: Number(new URL(url).port) })).rejects.toMatchObject({ code: 'port-taken' });
  await expect(preview({ dir, port: 1e6 })).rejects.toMatchObject({ code: 'usage' });
  await expect(preview({ dir: join(dir, 'gone') })).rejects.toMatchObject({ code: 'not-found' });
});

it('prints its URL, and runs until it is interrupted', async () => {
  const options = { cwd: createFixtureDirectory({ 'lessons/a.md': renderLesson('A') }), env: createUser().env };
  const child = spawn(process.execPath, [LESSONS, 'preview', '--port', '0', '--json'], options);
  onTestFinished(() => void child.kill());
  const { url } = JSON.parse(await once(child.stdout, 'data'));
  expect(await (await fetch(url)).text()).toContain('1 lesson for coding agents');
  child.kill('SIGINT');
  expect((await once(child, 'exit'))[0]).toBe(process.platform === 'win32' ? null : 0);
});
