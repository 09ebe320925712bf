import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createTempDirectory } from '../support/files.ts';
import { commitFiles, execGit } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { renderSkill } from '../support/items.ts';
import { listChanges } from '../support/team.ts';
import { createContributor, createRegistry } from './support.ts';

const ORIGINAL = renderSkill('tool', 'Run the formatter before each commit.');
const EDITED = ORIGINAL.replace('each commit', 'each push');

function createLinkedRegistry(files, links) {
  const registry = createRegistry(files);
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(registry.dir, path));
  commitFiles(registry.dir);
  execGit(registry.dir, 'push', 'origin', 'main');
  return registry;
}

const listChangedFiles = ({ bare }, branch) => execGit(bare, 'diff', '--name-status', 'main', branch).split('\n');

test('an edit of a linked file changes its target, and a deletion removes only the link', async () => {
  const registry = createLinkedRegistry(
    { 'skills/tool/SKILL.md': ORIGINAL, 'shared/a.md': 'A\n', 'shared/b.md': 'B\n', 'guides/c.md': 'C\n' },
    {
      'skills/tool/a.md': '../../shared/a.md',
      'skills/tool/b.md': '../../shared/b.md',
      'skills/tool/guides': '../../guides',
      'skills/tool/AGENTS.md': 'SKILL.md',
      'skills/tool/dangling.md': 'missing.md',
    },
  );
  const user = await createContributor(registry.url);
  user.write({
    'skills/tool/SKILL.md': `${EDITED}\nSee guides/d.md.\n`,
    'skills/tool/a.md': 'Edited\n',
    'skills/tool/b.md': null,
    'skills/tool/guides/d.md': 'D\n',
  });
  const result = await user.propose('tool');
  expect(result).toMatchObject({ outcome: 'pushed', patch: expect.stringContaining('+Edited') });
  expect(result.patch).toContain('b/guides/d.md');
  expect(listChangedFiles(registry, result.branch)).toEqual([
    'A\tguides/d.md',
    'M\tshared/a.md',
    'M\tskills/tool/SKILL.md',
    'D\tskills/tool/b.md',
  ]);

  registry.squash(result.branch);
  expect(listChanges(await user.sync())).toEqual(['updated team:tool']);
  expect(user.read('skills/tool/AGENTS.md')).toContain('each push');
});

test('a skill whose directory is a link is edited at the target, unless two edits of one file differ', async () => {
  const registry = createLinkedRegistry(
    { 'skills/README.md': 'Skills\n', 'source/tool/SKILL.md': ORIGINAL },
    { 'skills/tool': '../source/tool', 'source/tool/AGENTS.md': 'SKILL.md' },
  );
  const user = await createContributor(registry.url);
  user.write({ 'skills/tool/SKILL.md': EDITED, 'skills/tool/AGENTS.md': 'Other\n' });
  expect(await user.propose('tool')).toMatchObject({ error: { code: 'conflict' } });
  user.write({ 'skills/tool/AGENTS.md': ORIGINAL });
  expect(listChangedFiles(registry, (await user.propose('tool')).branch)).toEqual(['M\tsource/tool/SKILL.md']);
});

test('an edit of a duplicate goes to the copy that the user chose', async () => {
  const registry = createRegistry({
    'skills/a/tool/SKILL.md': ORIGINAL,
    'skills/b/tool/SKILL.md': `${ORIGINAL}More.\n`,
  });
  const user = await createContributor(registry.url);
  await user.sync({ source: 'team', include: ['skills/b/tool'] });
  user.write({ 'skills/tool/SKILL.md': `${EDITED}More.\n` });
  expect(listChangedFiles(registry, (await user.propose('tool')).branch)).toEqual(['M\tskills/b/tool/SKILL.md']);
});

test('a file that sync left out stays in the registry', async () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 9\n`;
  const registry = createRegistry({ 'skills/tool/SKILL.md': ORIGINAL, 'skills/tool/large.png': pointer });
  const user = await createContributor(registry.url);
  user.write({ 'skills/tool/SKILL.md': EDITED });
  expect(listChangedFiles(registry, (await user.propose('tool')).branch)).toEqual(['M\tskills/tool/SKILL.md']);
});

test('an edit is proposed to a SHA-256 repository on a server', async () => {
  const server = await startGitServer();
  onTestFinished(() => server.stop());
  const checkout = createTempDirectory();
  execGit(checkout, 'init', '--quiet', '--object-format=sha256', '--initial-branch=main');
  commitFiles(checkout, { 'skills/tool/SKILL.md': ORIGINAL });
  const bare = join(server.root, 'team.git');
  execGit(checkout, 'clone', '--quiet', '--bare', '--config', 'http.receivepack=true', '.', bare);
  const user = await createContributor(`${server.url}/team.git`);
  user.write({ 'skills/tool/SKILL.md': EDITED });
  const { branch } = await user.propose('tool');
  expect(listChangedFiles({ bare }, branch)).toEqual(['M\tskills/tool/SKILL.md']);
  expect(await user.propose('tool')).toMatchObject({ branch });
});
