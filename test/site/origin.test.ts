import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readFiles } from '../support/files.ts';
import { createRepository, execGit } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { createUser, runProgram } from '../support/user.ts';
import { buildSite, decodeEntities, extractCommands, SPECIAL_CHARACTER_IDS } from './support.ts';

function createCheckout(remote, directory = '') {
  const dir = createRepository({ [`${directory}lessons/a.md`]: renderLesson('A') });
  execGit(dir, 'remote', 'add', 'origin', remote);
  return dir;
}

async function readItemPage(dir, options) {
  const { files } = await buildSite(dir, { title: undefined, ...options });
  const page = files['lessons/a.html'];
  return {
    all: Object.values(files).join(),
    command: extractCommands(page)[0],
    edit: /href="([^"]*)">Edit/.exec(page)?.[1],
  };
}

it.each([
  ['https://bot:s3cret@github.com/acme/kb.git', 'https://github.com/acme/kb.git', 'https://github.com/acme/kb/edit'],
  ['https://s3cret@gitlab.com/acme/sub/kb', 'https://gitlab.com/acme/sub/kb', 'https://gitlab.com/acme/sub/kb/-/edit'],
  ['git@github.com:acme/kb.git', 'git@github.com:acme/kb.git', 'https://github.com/acme/kb/edit'],
  ['ssh://git@codeberg.org:22/acme/kb', 'ssh://git@codeberg.org:22/acme/kb', 'https://codeberg.org/acme/kb/_edit'],
  ['https://git.example.com/acme/kb', 'https://git.example.com/acme/kb', 'https://git.example.com/acme/kb/tree'],
  ['ssh://s3cret:s3cret@example.com/kb.git', 'ssh://example.com/kb.git', undefined],
  ['s3cret@example.com:kb.git', 'example.com:kb.git', undefined],
  ['https://example.com/kb?token=s3cret', 'URL-OF-THIS-SITE', undefined],
  ['/srv/s3cret/kb.git', 'URL-OF-THIS-SITE', undefined],
  ['file:///srv/s3cret/kb.git', 'URL-OF-THIS-SITE', undefined],
  ['s3cret/kb', 'URL-OF-THIS-SITE', undefined],
])('derives the source and the edit URL from the remote %s', async (remote, source, editor) => {
  const dir = createCheckout(remote);
  const { all, command, edit } = await readItemPage(dir);
  expect({ command, edit }).toEqual({
    command: `lessons sync ${source} --only a`,
    edit: editor && `${editor}/main/lessons/a.md`,
  });
  expect(all).not.toContain('s3cret');
  expect(all).not.toContain(dir);
});

it("passes --path for a subdirectory, and links to the remote's default branch", async () => {
  const dir = createCheckout('https://github.com/acme/kb', 'my #docs/');
  execGit(dir, 'symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/trunk');
  expect(await readItemPage(join(dir, 'my #docs'))).toMatchObject({
    command: "lessons sync https://github.com/acme/kb --path 'my #docs' --only a",
    edit: 'https://github.com/acme/kb/edit/trunk/my%20%23docs/lessons/a.md',
  });
});

it('prefers options to the remote, and strips their credentials', async () => {
  const options = { source: 'https://a:s3cret@example.com/kb#v2', editUrl: 'https://a:s3cret@example.com/edit' };
  expect(await readItemPage(createCheckout('https://github.com/acme/kb'), options)).toMatchObject({
    command: "lessons sync 'https://example.com/kb#v2' --only a",
    edit: 'https://example.com/edit/lessons/a.md',
  });
});

it.each([{ source: '/srv/kb' }, { editUrl: 'javascript:void(0)' }])('rejects %o', async (options) => {
  await expect(buildSite({ 'lessons/a.md': renderLesson('A') }, options)).rejects.toMatchObject({ code: 'usage' });
});

it.skipIf(process.platform === 'win32')('shows commands that install exactly their item from a shell', async () => {
  const { out, files } = await buildSite(
    Object.fromEntries(SPECIAL_CHARACTER_IDS.map((id) => [`lessons/${id}.md`, renderLesson(id)])),
  );
  const user = createUser();
  const installed = [];
  for (const [index, id] of SPECIAL_CHARACTER_IDS.entries()) {
    const page = Object.values(files).find((text) => decodeEntities(text).includes(`<h1>${id}</h1>`));
    const shellArguments = extractCommands(page)[Math.min(index, 1)].replace('lessons sync URL-OF-THIS-SITE', '');
    const { stdout } = await runProgram('sh', ['-c', `printf '%s\\n' ${shellArguments}`]);
    expect(await user.lessons('sync', out, '--name', 'odd', ...stdout.trimEnd().split('\n'))).toMatchObject({
      status: 0,
    });
    installed.push(`${id}.md`);
    expect(Object.keys(readFiles(join(user.agents, 'lessons/odd')))).toEqual(installed.sort());
  }
});
