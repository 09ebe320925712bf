import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildStaticFiles } from '../../src/api/build.ts';
import { createFixtureDirectory, createTempDirectory, readFiles } from '../support/files.ts';
import { renderLesson, renderSkill } from '../support/items.ts';

export const PIXEL_PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==',
  'base64',
);

export const SPECIAL_CHARACTER_IDS = [
  'a b/c #1 100%',
  'café',
  'cafe',
  '日本語',
  '[draft] {a,b}',
  "-it's $(id)",
  'Upper.Case',
];

/** Builds a site from a directory, or from a map of path to content. */
export async function buildSite(registry, options = {}) {
  const dir = typeof registry === 'string' ? registry : createFixtureDirectory(registry);
  const out = options.out ?? createTempDirectory();
  const result = await buildStaticFiles({ dir, out, site: true, title: 'Test', ...options });
  return { dir, out, result, files: readFiles(out), bytes: (path) => readFileSync(join(out, path)) };
}

export const decodeEntities = (text) => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

export const extractCommands = (page) =>
  [...page.matchAll(/class="copyable command">(.*?)<\/div>/g)].map(([, code]) =>
    decodeEntities(code.replace(/<.*?>/g, '')),
  );

/**
 * Returns items with HTML in every text field. Any script or resource that loads sends a request to `externalOrigin`.
 */
export function createMarkupRegistry(externalOrigin) {
  const script = `fetch("${externalOrigin}/ran")`;
  const markup = `"><img src=${externalOrigin}/tag onerror=${script}></title></textarea><script>${script}</script>`;
  const quoted = JSON.stringify(markup);
  const body = [
    markup,
    `<iframe src="${externalOrigin}/frame"></iframe><meta http-equiv="refresh" content="0;url=${externalOrigin}/refresh">`,
    `[a](javascript:${script}) [b](JaVa&#x53;cript:${script}) [c](data:text/html,x) [d](vbscript:x) <javascript:x>`,
    `[e](${externalOrigin.replace('http:', '')}/bare) [f](/content/x) [g](${externalOrigin}/%63ontent/${'a'.repeat(64)}) [h](tel:1)`,
    `![remote](${externalOrigin}/image.png) ![data](data:image/png;base64,AAAA) ![ref][r] [![badge](${externalOrigin}/b.svg)](${externalOrigin}/fine)`,
    `[r]: ${externalOrigin}/reference.png`,
    `![vector](logo.svg) ![fake](fake.png) ![${markup}](pixel.png) [page](page.html '${markup}')`,
    `\`\`\`${markup}\n${markup}\n\`\`\`\n\`\`\`html\n${markup}\n\`\`\``,
    `## q\n## ${markup}\n| a |\n|:-:|\n| ${markup} |`,
  ].join('\n\n');
  const frontmatter = `title: ${quoted}\ndescription: ${quoted}\ntags: [${quoted}]\nscope: []
match: {keywords: [${quoted}, trigger word], calls: [{command: run, unless: [${quoted}]}]}\nexamples: {fires: [${quoted}]}`;
  return {
    'lessons/markup.md': renderLesson('Markup', frontmatter, body),
    'skills/bundle/SKILL.md': renderSkill('bundle', body),
    'skills/bundle/notes.md': body,
    'skills/bundle/page.html': `<html><script>${script}</script>`,
    'skills/bundle/fake.png': `<html><script>${script}</script>`,
    'skills/bundle/logo.svg': `<svg xmlns="http://www.w3.org/2000/svg" onload='${script}'/>`,
    'skills/bundle/pixel.png': PIXEL_PNG,
  };
}

const LONG_PATH = `${'reference/'.repeat(11)}naïve notes.md`;

/** Skills that a strict installer would drop if they were published unchanged. */
export const NONCONFORMING_SKILLS = {
  'skills/plain/SKILL.md': renderSkill('plain'),
  'skills/tools/SKILL.md': renderSkill('tools'),
  'skills/tools/scripts/run.sh': '#!/bin/sh\necho run\n',
  'skills/tools/pixel.png': PIXEL_PNG,
  'skills/tools/.empty': '',
  [`skills/tools/${LONG_PATH}`]: 'Deep',
  'skills/wordy/SKILL.md': `---\nname: wordy\ndescription: ${'word '.repeat(300)}\n---\nBody\n`,
  'skills/My Skill/SKILL.md': renderSkill('My Skill'),
  'skills/loose/SKILL.md': '---\nname: loose\ndescription: Use when: x\n---\nBody\n',
  'skills/spaced/SKILL.md': `\r\n${renderSkill('spaced').replaceAll('\n', '\r\n')}`,
  'skills/bare/SKILL.md': '# No frontmatter\n',
};
