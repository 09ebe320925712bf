import { expect, it } from 'vitest';
import { renderLesson, renderSkill } from '../support/items.ts';
import { buildSite, decodeEntities, NONCONFORMING_SKILLS } from './support.ts';

async function renderArticle(body) {
  const { files } = await buildSite({
    'skills/a/SKILL.md': renderSkill('a', body),
    'skills/a/pixel.png': NONCONFORMING_SKILLS['skills/tools/pixel.png'],
    'lessons/b.md': renderLesson('B'),
  });
  return decodeEntities(/<article.*<\/article>/s.exec(files['skills/a.html'])[0]);
}
const getAttributeValues = (name, page) =>
  [...page.matchAll(new RegExp(` ${name}="(.*?)"`, 'g'))].map(([, value]) => value);

it('derives a unique id from the text of each heading', async () => {
  const page = await renderArticle('## See [this](http://x.org) _now_ &amp; `a_b`\n## a\n## a\n## a-1');
  const names = ['see-this-now--a_b', 'a', 'a-1', 'a-1-1'];
  expect(getAttributeValues('id', page).slice(-4)).toEqual(names.map((name) => `section-${name}`));
});

it('resolves links as a forge does', async () => {
  const page = await renderArticle(
    '[1](../../lessons/b.md?plain=1#Usage) [2](/lessons/b.md) [3](/pixel.png) ![*A* &amp; b](pixel.png?raw=true)',
  );
  expect(getAttributeValues('href', page)).toEqual(['../lessons/b.html#section-usage', '../lessons/b.html']);
  expect(page).toMatch(/<img src="[^"]+\.png" alt="A & b"/);
});

it.each(['rust,ignore', 'js{1,3}', '{.js}', 'ts:a.ts', 'c&#43;&#43;'])('highlights a block of %s', async (info) => {
  expect(await renderArticle(`\`\`\`${info}\nreturn 1\n\`\`\``)).toContain('<span class="hljs-keyword">return</span>');
});
