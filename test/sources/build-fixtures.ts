import { computeItemDigest, computeSha256 } from '../../src/format/digest.ts';

export const SEGMENT_KEY = computeSha256('key');

/** Returns the files of a build with one lesson, one skill and one segment. `editManifest` may mutate the manifest. */
export function createBuildFiles(lessonText = 'lesson', editManifest = (_manifest) => {}) {
  const files = { [`index/${SEGMENT_KEY}`]: 'segment' };
  const createItem = (type, id, texts) => {
    const itemFiles = Object.entries(texts).map(([path, text]) => {
      files[`content/${computeSha256(text)}`] = text;
      return { path, sha256: computeSha256(text), executable: text.startsWith('#!'), size: Buffer.byteLength(text) };
    });
    return { id, type, title: id, description: '', tags: [], digest: computeItemDigest(itemFiles), files: itemFiles };
  };
  const manifest = {
    format: 1,
    commit: 'c'.repeat(40),
    items: [
      createItem('lesson', 'git/a', { 'git/a.md': lessonText }),
      createItem('skill', 's', { 'SKILL.md': '', run: '#!' }),
    ],
    index: [{ key: SEGMENT_KEY, sha256: computeSha256('segment'), size: 'segment'.length }],
  };
  editManifest(manifest);
  return { ...files, 'manifest.json': JSON.stringify(manifest) };
}

/** Returns the expected snapshot contents of that build. */
export const getExpectedContents = (lessonText = 'lesson') => ({
  'registry/lessons/git/a.md': lessonText,
  'registry/skills/s/SKILL.md': '',
  'registry/skills/s/run': '#!',
});
