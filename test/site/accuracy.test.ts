// What the catalogue and `list` say about an item must be what the product does with it.
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { listItems } from '../../src/api/list.ts';
import { syncRegistries } from '../../src/api/sync.ts';
import { listAnnotations } from '../../src/cli/print-listing.ts';
import { extractFirstParagraph, toPlainText } from '../../src/site/plain-text.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { buildSite, decodeEntities, extractCommands } from './support.ts';

it('shows a denying action only for a lesson that can deny', async () => {
  const cases = {
    draft: ['status: draft\nmatch: {calls: [{command: make}]}', 'draft'],
    finish: ["match: {finish: [{edited: '*.ts', unlessRan: make}]}", 'only advises'],
    guard: ['match: {calls: [{command: make}]}', 'block'],
    keyword: ['match: {keywords: [some phrase]}', 'only advises'],
    'no-condition': ['match: {calls: [{ignoreQuoted: true}]}', 'never fires'],
    'no-trigger': ['', 'never fires'],
  };
  const lessons = Object.fromEntries(
    Object.entries(cases).map(([id, [keys]]) => [`lessons/${id}.md`, renderLesson(id, `action: block\n${keys}`)]),
  );
  const { files } = await buildSite(lessons);
  for (const id of Object.keys(cases)) expect(files[`lessons/${id}.html`].includes('Blocks'), id).toBe(id === 'guard');
  for (const page of ['index.html', 'all.html']) expect(files[page].match(/Blocks/g)).toHaveLength(1);

  const home = createTempDirectory();
  const misspelled = renderLesson('Typo', 'action: block\nmacth: {calls: [{command: make}]}');
  writeFiles(join(home, '.agents'), { ...lessons, 'lessons/typo.md': misspelled });
  expect((await listItems({ cwd: home, userFolder: home })).map(listAnnotations)).toEqual([
    ...Object.values(cases).map(([, annotation]) => annotation),
    'never fires',
  ]);
});

it('says that the default settings exclude a lesson with a low confidence', async () => {
  const { files } = await buildSite({
    'lessons/advice.md': renderLesson('A', 'confidence: 0.4\nmatch: {keywords: [some phrase]}'),
    'lessons/guard.md': renderLesson('G', 'confidence: 0.4\naction: pause\nmatch: {calls: [{command: make}]}'),
  });
  expect(files['lessons/advice.html']).toMatch(/gives no advice.*minConfidence/);
  expect(files['lessons/guard.html']).not.toContain('gives no advice');
});

it('gives each item a command that installs no other, from the source and from the site', async () => {
  const lessonIds = ['git', 'git/stash', 'pdf', 'docx/fonts', 'skills/docx'];
  const { dir, out, files } = await buildSite({
    ...Object.fromEntries(lessonIds.map((id) => [`lessons/${id}.md`, renderLesson(id)])),
    ...Object.fromEntries(['pdf', 'docx'].map((id) => [`skills/${id}/SKILL.md`, renderSkill(id)])),
  });
  const keys = [...lessonIds.map((id) => `lessons/${id}`), 'skills/pdf', 'skills/docx'];
  for (const source of [dir, out]) {
    const home = createTempDirectory();
    const options = { cwd: home, userFolder: home };
    for (const key of keys) {
      const pattern = extractCommands(files[`${key}.html`])[0].split(' --only ')[1];
      await syncRegistries({ ...options, source, name: 'kb', only: [pattern] });
      expect((await listItems(options)).map(({ type, id }) => `${type}s/${id}`)).toEqual([key]);
    }
  }
});

it("links the names of a skill's files, and renders bundled markdown that has frontmatter", async () => {
  const { files } = await buildSite({
    'skills/a/SKILL.md': renderSkill('a', 'Run `scripts/run.sh`, not `other.sh` or `SKILL.md`. [`scripts/run.sh`](#x)'),
    'skills/a/scripts/run.sh': 'true',
    'skills/a/docs/guide.md': '---\nlevel: 2\n---\n## Usage\nSee `scripts/run.sh` and `../SKILL.md`.',
  });
  const listLinkedCode = (page) => [...page.matchAll(/<a href="([^"]+)"><code>(.*?)</g)].map(([, ...parts]) => parts);
  const script = expect.stringMatching(/skills\/a\/scripts-run-sh~\w+\.html$/);
  expect(listLinkedCode(files['skills/a.html'])).toEqual([[script, 'scripts/run.sh']]);
  const guide = decodeEntities(files[Object.keys(files).find((path) => path.includes('guide'))]);
  expect(guide).toMatch(/class="frontmatter".*level.*<h2 id="section-usage">/s);
  expect(listLinkedCode(guide)).toEqual([
    [script, 'scripts/run.sh'],
    ['../../skills/a.html', '../SKILL.md'],
  ]);
});

it.each([
  ['Use `git stash -u`, **never** [this](https://example.com) _one_', 'Use git stash -u, never this one'],
  ['Keep __init__.py and a_b_c', 'Keep __init__.py and a_b_c'],
  ['Lint **/*.ts, **/*.js and src/*/lib/*.c', 'Lint **/*.ts, **/*.js and src/*/lib/*.c'],
  ['a*b*c <T> &amp;\nnext', 'a*b*c <T> & next'],
])('reduces the title or summary %j to text', (markdown, expected) => {
  expect(toPlainText(markdown)).toBe(expected);
});

it('summarizes a lesson by its first paragraph of prose', () => {
  const body = '# T\n```\ncode\n```\n![a](b)\n\n<!-- c -->\n\n* item\n\n> quote\n\nFirst\nlines.\n\nSecond.';
  expect(extractFirstParagraph(body)).toBe('First\nlines.');
});
