import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { readSettings } from '../../src/home/settings.ts';
import { isTrusted } from '../../src/home/trust.ts';
import { createTempDirectory, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { renderLesson } from '../support/items.ts';
import { addWorktree, createDeveloper, createSyncedProject, renderGuard } from './support.ts';

describe('a worktree', () => {
  test.each(['nested', 'beside'])(
    '%s has own and synced guards on its first call, without the registry',
    async (layout) => {
      const { project, registry, shell } = await createSyncedProject();
      rmSync(registry, { recursive: true });
      const worktree = addWorktree(project, layout === 'nested' ? join(project, '.claude/worktrees/w') : undefined);
      expect((await shell(worktree, 'synced; own')).denied.sort()).toEqual(['own', 'synced']);
      expect((await shell(worktree, 'true')).stdout).toBe('');
      expect(execGit(worktree, 'status', '--porcelain', '--ignored')).toBe('');
    },
  );

  test('has the guards, lock and settings that its main checkout has not committed', async () => {
    const { home, project, shell } = await createSyncedProject();
    const worktree = addWorktree(project, undefined, 'HEAD~');
    const config = JSON.parse(readFileSync(join(project, '.agents/lessons.json'), 'utf8'));
    writeFiles(project, {
      '.agents/lessons/draft.md': renderGuard('draft'),
      '.agents/lessons.json': JSON.stringify({ ...config, capture: 'off' }),
    });
    expect((await shell(worktree, 'synced; draft')).denied.sort()).toEqual(['draft', 'synced']);
    expect(readSettings(resolveWorkspace({ cwd: worktree, userFolder: home })).capture).toBe('off');
  });

  test('uses its own lock where that commit is on this machine', async () => {
    const { project, registry, server, shell, sync } = await createSyncedProject({ overHttp: true });
    commitFiles(registry, { 'lessons/synced.md': null, 'lessons/newer.md': renderGuard('newer') });
    await sync(project, { update: true });
    commitFiles(project);
    server.requests.length = 0;
    const worktree = addWorktree(project, undefined, 'HEAD~');
    expect((await shell(worktree, 'synced; newer')).denied).toEqual(['synced']);
    expect((await shell(project, 'synced; newer')).denied).toEqual(['newer']);
    expect(server.requests).toEqual([]);
    expect(execGit(worktree, 'status', '--porcelain')).toBe('');
  });

  test('gets the skills of its main checkout at a start, with their scripts', async () => {
    const registryFiles = {
      'skills/tool/SKILL.md': '---\nname: tool\ndescription: Tool\n---\n',
      'skills/tool/run.sh': '',
    };
    const { project, registry, send } = await createSyncedProject({ registryFiles });
    rmSync(registry, { recursive: true });
    const worktree = addWorktree(project);
    expect((await send(worktree, 'SessionStart')).notice).toBeUndefined();
    expect(existsSync(join(worktree, '.agents/skills/tool/run.sh'))).toBe(true);
  });

  test('is trusted only if the repository lists it', async () => {
    const { home, project } = await createSyncedProject();
    const worktree = addWorktree(project);
    const isTrustedRoot = (cwd) => isTrusted(resolveWorkspace({ cwd, userFolder: home }).project);
    const copied = writeFiles(createTempDirectory(), { '.git': readFileSync(join(worktree, '.git'), 'utf8') });
    const unlisted = writeFiles(createTempDirectory(), { '.git': `gitdir: ${project}/.git/worktrees/absent\n` });
    const linked = createTempDirectory();
    symlinkSync(join(worktree, '.git'), join(linked, '.git'));
    const selfListed = writeFiles(createTempDirectory(), {
      '.git': 'gitdir: fake/worktrees/w\n',
      'fake/worktrees/w/gitdir': '../../../.git\n',
      'fake/worktrees/w/commondir': `${project}/.git\n`,
    });
    const posing = writeFiles(join(project, 'worktrees/posing'), { '.git': 'gitdir: .\n', gitdir: '.git\n' });
    expect(isTrustedRoot(posing)).toBe(false);
    expect([worktree, copied, unlisted, linked, selfListed].map(isTrustedRoot)).toEqual([
      true,
      false,
      false,
      false,
      false,
    ]);
  });
});

describe('a nested repository or .agents directory', () => {
  test('adds its guards, and cannot shadow those of the enclosing project', async () => {
    const { project, shell } = await createSyncedProject();
    const files = {
      '.agents/lessons/inner.md': renderGuard('inner'),
      '.agents/lessons/own.md': renderLesson('Harmless'),
      '.agents/lessons/synced.md': renderLesson('Also harmless'),
    };
    const directories = ['vendor/sub', 'pkg/a'].map((path) => writeFiles(join(project, path), files));
    execGit(directories[0], 'init', '--quiet');
    for (const directory of directories)
      expect((await shell(directory, 'own; synced; inner')).denied.sort()).toEqual(['inner', 'own', 'synced']);
    expect((await shell(project, 'inner')).denied).toEqual([]);
  });
});

test("an untrusted project cannot shadow or time out the user's guard", async () => {
  const { agents, shell } = createDeveloper();
  writeFiles(agents, { 'lessons/deploy.md': renderGuard('deploy', "regex: 'deploy\\s+now'") });
  const slowGuards = Array.from({ length: 12 }, (_, index) => [
    `.agents/lessons/a${index}.md`,
    renderLesson(`Slow ${index}`, "action: pause\nmatch:\n  calls: [{regex: '(a+)+$'}]"),
  ]);
  const project = createRepository({
    ...Object.fromEntries(slowGuards),
    '.agents/lessons/deploy.md': renderLesson('Other'),
  });
  const command = `deploy now ${'a'.repeat(50)}!`;
  await shell(project, command);
  expect((await shell(project, command)).denied).toContain('deploy');
});

test('a path glob is relative to the working tree that holds the file', async () => {
  const { write, shell } = createDeveloper();
  const project = createRepository({
    '.agents/lessons/gen.md': renderGuard('gen', "tool: write, path: 'gen/**'"),
    '.agents/lessons/host.md': renderGuard('host', "tool: write, path: '.claude/**'"),
    '.agents/lessons/vendor.md': renderGuard('vendor', "tool: write, path: 'vendor/**'"),
  });
  const nested = addWorktree(project, join(project, '.claude/worktrees/w'));
  const beside = addWorktree(project);
  const link = join(createTempDirectory(), 'link');
  symlinkSync(project, link);
  const vendored = join(project, 'vendor/sub');
  mkdirSync(vendored, { recursive: true });
  execGit(vendored, 'init', '--quiet');
  for (const [cwd, file, expected] of [
    [project, join(nested, 'gen/a'), ['gen']],
    [project, join(nested, 'src/a'), []],
    [project, join(beside, 'gen/a'), ['gen']],
    [nested, join(project, 'gen/a'), ['gen']],
    [project, join(link, 'gen/a'), ['gen']],
    [join(link, 'vendor'), join(link, 'gen/a'), ['gen']],
    [vendored, 'a', ['vendor']],
    [project, join(createRepository({}), 'gen/a'), []],
  ])
    expect((await write(cwd, file)).denied, `${file} from ${cwd}`).toEqual(expected);
  expect((await shell(project, `echo > ${link}/.claude/worktrees/w/gen/a`)).denied).toEqual(['gen']);
});
