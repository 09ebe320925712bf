import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join, posix } from 'node:path';
import { describe, expect, it } from 'vitest';
import { buildStaticFiles } from '../../src/api/build.ts';
import { computeSha256 } from '../../src/format/digest.ts';
import { createFixtureDirectory, createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository } from '../support/git.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createUser, LESSONS, runProgram } from '../support/user.ts';
import { buildSite, decodeEntities, PIXEL_PNG, SPECIAL_CHARACTER_IDS } from './support.ts';

const REGISTRY = {
  'lessons/git/stash.md': renderLesson(
    'Stash',
    'tags: [git]',
    'See [the skill](../../skills/pdf/) and [its part](../../skills/pdf/SKILL.md#usage).',
  ),
  'skills/pdf/SKILL.md': renderSkill(
    'pdf',
    '## Usage\n[Run](scripts/my%20run.py) ![A pixel](pixel.png) [gone](gone.md)',
  ),
  'skills/pdf/scripts/my run.py': 'print(1)\n',
  'skills/pdf/pixel.png': PIXEL_PNG,
};

describe('build --site', () => {
  it('writes the same manifest, index and content as a build without --site', async () => {
    const { dir, out } = await buildSite(REGISTRY);
    const outputWithoutSite = createTempDirectory();
    await buildStaticFiles({ dir, out: outputWithoutSite });
    const shared = Object.entries(readFiles(out, 'hex')).filter(([path]) =>
      /^(manifest\.json|index\/|lunr\/|content\/)/.test(path),
    );
    expect(Object.fromEntries(shared)).toEqual(readFiles(outputWithoutSite, 'hex'));
  });

  it('loads no site code without --site', async () => {
    const probe = `const fs = require('fs'), read = fs.readFileSync;
      fs.readFileSync = (...args) => { const got = read(...args); if (got.includes('default-src')) console.error('site code'); return got; };`;
    const dir = createFixtureDirectory({ ...REGISTRY, 'probe.cjs': probe });
    const getStderr = async (...flags) =>
      (
        await runProgram(
          process.execPath,
          ['-r', './probe.cjs', LESSONS, 'build', '--out', createTempDirectory(), ...flags],
          {
            cwd: dir,
            env: createUser().env,
          },
        )
      ).stderr;
    expect(await getStderr()).toBe('');
    expect(await getStderr('--site')).toContain('site code');
  });

  it('is reproducible across source directories and over an earlier build', async () => {
    const earlier = await buildSite({
      'lessons/old/deep/one.md': renderLesson('Old'),
      'skills/gone/SKILL.md': renderSkill('gone'),
      'skills/gone/a': '',
    });
    const updated = await buildSite(REGISTRY, { out: earlier.out });
    expect(readFiles(updated.out, 'hex')).toEqual(readFiles((await buildSite(REGISTRY)).out, 'hex'));
    expect(() => rmSync(join(updated.out, 'lessons/old'))).toThrow(/ENOENT/);
  });

  it('writes portable file names and only valid relative links for any id', async () => {
    const specialLessons = Object.fromEntries(
      SPECIAL_CHARACTER_IDS.map((id) => [`lessons/${id}.md`, renderLesson(id)]),
    );
    const { files } = await buildSite({ ...REGISTRY, ...specialLessons });
    expect(Object.keys(files).filter((path) => !/^[\w./~-]+$/.test(path))).toEqual([]);
    expect(Object.keys(files).filter((path) => path.startsWith('lessons/'))).toHaveLength(
      SPECIAL_CHARACTER_IDS.length + 1,
    );
    expect(files['.nojekyll']).toBe('');
    for (const [path, page] of Object.entries(files).filter(([path]) => path.endsWith('.html'))) {
      for (const [, url] of page.matchAll(/(?:href|src|action)="(.*?)"/g)) {
        const { 1: file, 2: anchor } = /^([^?#]*)[^#]*#?(.*)/.exec(decodeEntities(url));
        expect(file).not.toMatch(/^\//);
        expect(files[file ? posix.join(path, '..', file) : path], `${url} in ${path}`).toContain(
          anchor && `id="${anchor}"`,
        );
      }
    }
    expect(files['lessons/git/stash.html']).toContain('skills/pdf.html#section-usage');
    expect(files['skills/pdf.html']).toMatch(/<a href="[^"]+"[^>]*>Run<\/a> <img src="[^"]+\.png".*<span>gone<\/span>/);
  });

  it('describes triggers and actions, and highlights code', async () => {
    const frontmatter = `action: block\nscope: [api]\nmatch: {errors: [EPIPE], calls: [{command: git push, unless: [-n, -v]}, {path: '*.ts', content: any}]}`;
    const { files } = await buildSite({
      'lessons/a.md': renderLesson('A', frontmatter, '```js\nconst a = 1\n```'),
      'lessons/b.md': 'Text',
    });
    const text = files['lessons/a.html'].replace(/<.*?>/g, '').replace(/\s+/g, ' ');
    expect(text).toContain('It fires only in these projects: api.');
    expect(text).toMatch(
      /runs git push, unless it has -n or -v\..*matches \*\.ts and writes text that matches any\. Blocks.*EPIPE\. Advises/,
    );
    expect(files['lessons/a.html']).toContain('<span class="hljs-keyword">const</span>');
    expect(files['lessons/b.html']).toContain('It has no trigger');
  });

  it('omits an archived item from the front page and the discovery index', async () => {
    const { files } = await buildSite({
      'skills/aged/SKILL.md': renderSkill('aged', '', 'status: archived'),
      ...REGISTRY,
    });
    expect(files['index.html'] + files['.well-known/agent-skills/index.json']).not.toContain('aged');
    expect(files['all.html']).toContain('skills/aged.html');
  });

  it('can be committed inside its own registry', async () => {
    const dir = createRepository({ ...REGISTRY, 'skills/lone/SKILL.md': renderSkill('lone') });
    await buildSite(dir, { out: join(dir, 'docs') });
    const id = commitFiles(dir);
    expect((await buildSite(dir, { out: join(dir, 'docs') })).result).toMatchObject({ commit: id, items: 3 });
  });

  it('rejects site options without --site', async () => {
    expect(
      await createUser().lessons(
        'build',
        createFixtureDirectory(REGISTRY),
        '--out',
        createTempDirectory(),
        '--title',
        'A',
      ),
    ).toMatchObject({ status: 2 });
  });
});

describe('foreign files in the output directory', () => {
  it('survive a prune, as does an edited page', async () => {
    const { out } = await buildSite(REGISTRY);
    const userFiles = {
      CNAME: 'a',
      'lessons/git/notes.html': 'b',
      'lessons/git/stash.html': 'edited',
      '.htaccess': 'Require valid-user',
    };
    writeFiles(out, userFiles);
    const { files } = await buildSite({ 'lessons/new.md': renderLesson('New') }, { out });
    expect(files).toMatchObject(userFiles);
    expect(files['skills/pdf.html']).toBeUndefined();
  });

  it.each(['index.html', 'catalogue/written.json', 'all.html/inside'])('are never replaced: %s', async (path) => {
    const out = createFixtureDirectory({ [path]: 'Mine' });
    await expect(buildSite(REGISTRY, { out })).rejects.toMatchObject({ code: 'foreign-output' });
    expect(readFiles(out)).toEqual({ [path]: 'Mine' });
  });

  it('are not deleted when written.json lists a path outside the directory', async () => {
    const parent = createFixtureDirectory({ 'kept/file': 'Mine' });
    const { out, files } = await buildSite(REGISTRY, { out: join(parent, 'out') });
    symlinkSync(join(parent, 'kept'), join(out, 'link'), 'junction');
    const record = JSON.parse(files['catalogue/written.json']);
    Object.assign(record.files, { '../kept/file': computeSha256('Mine'), 'link/file': computeSha256('Mine') });
    writeFiles(out, { 'catalogue/written.json': JSON.stringify(record) });
    await buildSite(REGISTRY, { out });
    expect(readFileSync(join(parent, 'kept/file'), 'utf8')).toBe('Mine');
  });

  it('do not include files written by an interrupted build', async () => {
    const out = createFixtureDirectory({ skills: 'A file where a directory is expected' });
    await expect(buildSite(REGISTRY, { out })).rejects.toThrow();
    expect(readFiles(out)['lessons/git/stash.html']).toBeDefined();
    writeFiles(out, { skills: null });
    const other = { 'lessons/new.md': renderLesson('New') };
    expect((await buildSite(other, { out })).files).toEqual((await buildSite(other)).files);
  });
});
