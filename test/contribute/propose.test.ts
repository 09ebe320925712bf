import { existsSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { validate } from '../../src/api/index.ts';
import { createFixtureDirectory, createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository, execGit } from '../support/git.ts';
import { renderLesson, renderSkill } from '../support/items.ts';
import { createContributor, createRegistry, renderLongLesson, TOKEN } from './support.ts';

const [OLD, NEW] = ['registry/lessons/old.md', 'registry/lessons/mine.md'];

async function createSubscription(files = { [OLD]: renderLongLesson('old') }) {
  const registry = createRegistry(files);
  return { registry, user: await createContributor(registry.url) };
}

const syncChanges = async (user, options) => (await user.sync(options)).homes[0].changes;

describe('the private store', () => {
  const corruptDirectory = (directory) => (store) => {
    const paths = Object.keys(readFiles(join(store, directory)));
    rmSync(join(store, directory), { recursive: true });
    writeFiles(join(store, directory), Object.fromEntries(paths.map((path) => [path, 'garbage ['])));
  };
  const corruptFile = (path) => (store) => writeFiles(store, { [path]: 'garbage [' });
  const corruptBlob = (store) => {
    const oid = execGit(store, '--git-dir=.', 'rev-parse', `refs/upstream:${OLD}`);
    corruptDirectory(`objects/${oid.slice(0, 2)}`)(store);
  };

  test.each([
    ['HEAD', corruptFile('HEAD')],
    ['settings', corruptFile('config')],
    ['refs', corruptDirectory('refs')],
    ['objects', corruptDirectory('objects')],
    ['one file', corruptBlob],
    ['index', corruptFile('proposal-index')],
    ...['config', 'refs/upstream', 'proposal-index'].map((path) => [
      `a stale ${path}.lock`,
      corruptFile(`${path}.lock`),
    ]),
  ])('is recreated after corruption of %s, and an enclosing repository is not modified', async (_, corrupt) => {
    const { registry, user } = await createSubscription();
    execGit(user.home, 'init', '--quiet');
    execGit(user.home, 'remote', 'add', 'origin', '/dotfiles.git');
    const before = readFiles(join(user.home, '.git'));
    user.write({ 'lessons/team/old.md': renderLongLesson('old', { 3: 'Mine.' }) });
    expect((await user.propose('old', { dryRun: true })).outcome).toBe('previewed');
    corrupt(join(user.agents, '.lessons/registries/team/proposals.git'));
    registry.change({ 'README.md': 'Moved on' });

    const { branch, error } = await user.propose('old');
    expect(readFiles(join(user.home, '.git'))).toEqual(before);
    expect(error).toBeUndefined();
    expect(registry.show(branch, OLD)).toBe(renderLongLesson('old', { 3: 'Mine.' }));
  });

  test('takes the hash function of a registry that uses SHA-256', async () => {
    const dir = createTempDirectory();
    execGit(dir, 'init', '--quiet', '--object-format=sha256', '--initial-branch=main');
    commitFiles(dir, { [OLD]: renderLongLesson('old') });
    const user = await createContributor(dir);
    user.write({ 'lessons/mine.md': renderLongLesson('mine') });
    const { branch } = await user.propose('mine');
    expect(`${execGit(dir, 'show', `${branch}:${NEW}`)}\n`).toBe(renderLongLesson('mine'));
  });
});

describe('an item of your own', () => {
  test('is redacted, shown, and committed on a branch under your name', async () => {
    const { registry, user } = await createSubscription();
    const text = renderLongLesson('mine', { 3: `Use ${TOKEN} in /home/sam/app.` });
    user.write({ 'lessons/mine.md': `\ufeff${text.replaceAll('\n', '\r\n')}` });
    const preview = await user.lessons('propose', 'mine', '--dry-run');
    expect(preview.stdout).toContain('+Use [REDACTED] in ~/app.');
    expect(registry.branches()).toEqual([]);

    const { outcome, branch, redactions } = await user.json('propose', 'mine');
    expect([outcome, redactions.map(({ kind }) => kind)]).toEqual(['pushed', ['credential', 'home-path']]);
    expect(registry.show(branch, NEW)).toBe(renderLongLesson('mine', { 3: 'Use [REDACTED] in ~/app.' }));
    expect(execGit(registry.bare, 'log', '--format=%an <%ae> %s', `main..${branch}`)).toBe(
      'Contributor <contributor@example.com> Add lesson mine',
    );
    expect(user.read('lessons/mine.md')).toContain(TOKEN);
  });

  test.each([
    ['breaks a rule', renderLesson('Mine', "match:\n  patterns: ['(a+)+b']"), 'slow-regex'],
    ['fails its example', renderLesson('Mine', 'match:\n  keywords: [a phrase]\nexamples:\n  fires: [ls]'), 'example'],
    ['breaks a rule that the registry raised', renderLesson('Mine', 'match:\n  keywords: [git]'), 'broad-trigger'],
  ])('is not sent if it %s', async (_, text, rule) => {
    const config = '{"rules": {"broad-trigger": "error"}}';
    const { registry, user } = await createSubscription({
      [OLD]: renderLongLesson('old'),
      'lessons.config.json': config,
    });
    user.write({ 'lessons/mine.md': text });
    const { status, stdout } = await user.lessons('propose', 'mine');
    expect([status, registry.branches()]).toEqual([1, []]);
    expect(stdout).toContain(`[${rule}]`);
  });

  test.each([
    [
      'in other case and punctuation',
      renderLongLesson('old', { 4: 'Mine.' }),
      (text) => text.replaceAll(' of old ', ' OF\n*Old*, '),
    ],
    [
      'in Chinese',
      renderLesson('旧', undefined, '提交之前先运行全部测试，因为持续集成只检查主分支，出错以后很难找到原因。'),
      (text) => text.replace('，', ' '),
    ],
  ])('is pointed to the lesson that it repeats %s', async (_, text, restyle) => {
    const { user } = await createSubscription({ [OLD]: text, 'registry/lessons/other.md': renderLesson('Other') });
    user.write({ 'lessons/mine.md': restyle(text) });
    expect((await user.propose('mine', { dryRun: true })).diagnostics).toContainEqual(
      expect.objectContaining({ rule: 'near-duplicate', message: expect.stringContaining(OLD) }),
    );
  });

  test('keeps its text out of the commit message, in which a forge interprets keywords', async () => {
    const { registry, user } = await createSubscription();
    user.write({ 'lessons/mine.md': renderLesson('Mine', 'description: "Write [skip ci] only in docs; fixes #1"') });
    const { branch } = await user.propose('mine');
    expect(execGit(registry.bare, 'log', '--format=%B', `main..${branch}`)).toBe('Add lesson mine');
  });

  test('is queued while the directory of a file:// registry is unreachable', async () => {
    const { registry, user } = await createSubscription();
    renameSync(registry.bare, `${registry.bare}.away`);
    const added = await user.json('add', '--share', '--trigger', 'terraform apply', '--body', 'Read the plan first.');
    expect(added.retain).toBe('queued');
    renameSync(`${registry.bare}.away`, registry.bare);
    expect((await user.sync()).proposals).toMatchObject([{ outcome: 'pushed' }]);
  });

  test('has its corrupt record reported by doctor', async () => {
    const { user } = await createSubscription();
    user.write({ 'lessons/mine.md': renderLongLesson('mine') });
    await user.propose('mine');
    const [name] = Object.keys(readFiles(join(user.agents, '.lessons/proposals')));
    expect((await user.lessons('doctor')).stdout).not.toContain(name);
    user.write({ [`.lessons/proposals/${name}`]: 'garbage' });
    expect((await user.lessons('doctor')).stdout).toContain(`${name}, the record of a proposal, is damaged`);
  });

  test('is still reconciled after its project has moved', async () => {
    const { registry, user } = await createSubscription();
    const [cwd, moved] = [
      createFixtureDirectory({ '.agents/lessons/mine.md': renderLongLesson('mine') }),
      join(createTempDirectory(), 'moved'),
    ];
    await user.lessons('sync', registry.url, '--name', 'ours', '--project', { cwd });
    const { branch } = await user.json('propose', 'mine', '--registry', 'ours', { cwd });
    renameSync(cwd, moved);
    registry.squash(branch);
    await user.lessons('sync', '--update', { cwd: moved });
    expect(Object.keys(readFiles(join(moved, '.agents/lessons'))).sort()).toEqual(['ours/mine.md', 'ours/old.md']);
  });

  test("never replaces someone else's with the same id", async () => {
    const { registry, user } = await createSubscription();
    user.write({ 'lessons/old.md': renderLongLesson('mine') });
    expect((await user.json('propose', 'old')).error.code).toBe('id-taken');
    expect(registry.branches()).toEqual([]);
  });

  test('needs an identity, a git repository and one clear registry', async () => {
    const { registry, user } = await createSubscription();
    user.write({ 'lessons/mine.md': renderLongLesson('mine') });
    await user.lessons('sync', createFixtureDirectory({ 'lessons/a.md': renderLongLesson('a') }), '--name', 'plain');
    expect((await user.propose('mine')).error.hint).toContain('team, plain');
    expect((await user.propose('mine', { registry: 'plain' })).error.code).toBe('not-proposable');
    writeFiles(user.home, { '.gitconfig': null });
    expect((await user.propose('mine', { registry: 'team' })).error.code).toBe('no-identity');
    expect(registry.branches()).toEqual([]);
  });

  test('does not go to a registry that an untrusted project names', async () => {
    const { registry, user } = await createSubscription();
    const other = createRegistry({ [OLD]: renderLongLesson('other') });
    const cwd = createRepository({
      '.agents/lessons.json': JSON.stringify({ registries: [{ name: 'team', source: other.url }] }),
    });
    user.write({ 'lessons/mine.md': renderLongLesson('mine') });
    await user.lessons('propose', 'mine', '--registry', 'team', { cwd });
    expect([registry.branches().length, other.branches().length]).toEqual([1, 0]);
  });

  test("follows the registry's layout, sub-directory and branch", async () => {
    const registry = createRegistry({
      'docs/agents/lessons/old.md': renderLongLesson('old'),
      'lessons/decoy.md': renderLongLesson('decoy'),
    });
    execGit(registry.bare, 'branch', 'stable', 'main');
    registry.change({ 'later.txt': 'only on main' });
    const user = await createContributor(registry.url);
    await user.lessons('sync', `${registry.url}#stable`, '--path', 'docs/agents', '--name', 'docs');
    user.write({ 'lessons/git/mine.md': renderLongLesson('mine') });
    const { branch } = await user.propose('mine', { registry: 'docs' });
    expect(execGit(registry.bare, 'diff', '--name-only', 'stable', branch)).toBe('docs/agents/lessons/git/mine.md');
  });

  test('takes the files of a skill, except the private ones', async () => {
    const { registry, user } = await createSubscription();
    const files = { 'SKILL.md': renderSkill('ship'), 'run.sh': '#!/bin/sh\n', '.env': 'A=1', '__pycache__/a.pyc': 'x' };
    writeFiles(join(user.agents, 'skills/ship'), files);
    const { branch, leftOut } = await user.propose('ship');
    expect(leftOut.sort()).toEqual(['.env', '__pycache__/a.pyc']);
    const tree = execGit(registry.bare, 'ls-tree', '-r', branch, 'registry/skills').replace(/ blob \w+/g, '');
    const mode = process.platform === 'win32' ? 100644 : 100755;
    expect(tree).toBe(`100644\tregistry/skills/ship/SKILL.md\n${mode}\tregistry/skills/ship/run.sh`);
  });
});

describe('proposing again', () => {
  test("adds to the same branch, and keeps a reviewer's commit", async () => {
    const { registry, user } = await createSubscription();
    user.write({ 'lessons/mine.md': renderLongLesson('mine') });
    const { branch } = await user.propose('mine');
    await user.propose('mine');
    expect(execGit(registry.bare, 'rev-list', '--count', `main..${branch}`)).toBe('1');

    registry.change({ [NEW]: renderLongLesson('mine', { 1: 'Reviewed.' }) }, branch);
    user.write({ 'lessons/mine.md': renderLongLesson('mine', { 9: 'Revised.' }) });
    await user.propose('mine');
    expect(registry.branches()).toEqual([branch]);
    expect(registry.show(branch, NEW)).toBe(renderLongLesson('mine', { 1: 'Reviewed.', 9: 'Revised.' }));

    user.write({ 'lessons/mine.md': renderLongLesson('mine', { 1: 'Disputed.', 9: 'Revised.' }) });
    expect((await user.propose('mine')).error.code).toBe('conflict');
  });

  test('after a squash merge starts a new branch with only the new change', async () => {
    const { registry, user } = await createSubscription();
    user.write({ 'lessons/mine.md': renderLongLesson('mine') });
    const first = await user.propose('mine');
    registry.squash(first.branch);
    registry.change({ [NEW]: renderLongLesson('mine', { 1: 'Later.' }) });
    expect((await user.propose('mine')).error.code).toBe('nothing-to-propose');
    user.write({ 'lessons/mine.md': renderLongLesson('mine', { 9: 'Revised.' }) });
    const { branch } = await user.propose('mine');
    expect(branch).not.toBe(first.branch);
    expect(registry.show(branch, NEW)).toBe(renderLongLesson('mine', { 1: 'Later.', 9: 'Revised.' }));
  });

  test.each([
    ['changed the same line', 9, { 9: 'Theirs.' }],
    ['has since taken a change back', 1, {}],
  ])('after a reset to a newer version sends only the new edit, where upstream %s', async (_, line, last) => {
    const { registry, user } = await createSubscription();
    user.write({ 'lessons/team/old.md': renderLongLesson('old', { 9: 'First try.' }) });
    await user.propose('old');
    registry.change({ [OLD]: renderLongLesson('old', { [line]: 'Theirs.' }) });
    await user.sync();
    await user.lessons('reset', 'old');
    user.write({ 'lessons/team/old.md': renderLongLesson('old', { [line]: 'Theirs.', 9: 'Second try.' }) });
    registry.change({ [OLD]: renderLongLesson('old', last), 'other.txt': 'x' });
    const { branch, error } = await user.propose('old');
    expect(error).toBeUndefined();
    expect(registry.show(branch, OLD)).toBe(renderLongLesson('old', { 9: 'Second try.' }));
  });

  test.each([
    ['an edit', 'lessons/team/old.md', 'old', OLD, renderLongLesson('old', { 1: 'Theirs.' }), { 1: 'Theirs.' }],
    ['an item of your own', 'lessons/mine.md', 'mine', NEW, null, {}],
  ])('after %s was merged and reverted sends it again', async (_, path, id, file, reverted, others) => {
    const { registry, user } = await createSubscription();
    user.write({ [path]: renderLongLesson(id, { 9: 'Mine.' }) });
    const first = await user.propose(id);
    registry.squash(first.branch);
    registry.change({ [file]: reverted });
    const { branch, error } = await user.propose(id);
    expect([error, branch === first.branch]).toEqual([undefined, false]);
    expect(registry.show(branch, file)).toBe(renderLongLesson(id, { ...others, 9: 'Mine.' }));
    expect((await user.propose(id)).branch).toBe(branch);
  });

  test.each([
    ['took a part back', { [NEW]: renderLongLesson('mine', { 9: 'Two.' }) }],
    ['moved it', { [NEW]: null, 'registry/lessons/moved.md': renderLongLesson('mine', { 1: 'One.', 9: 'Two.' }) }],
  ])('after the merge does not undo the work of someone who %s, and reports that', async (_, change) => {
    const { registry, user } = await createSubscription();
    user.write({ 'lessons/mine.md': renderLongLesson('mine', { 1: 'One.', 9: 'Two.' }) });
    registry.squash((await user.propose('mine')).branch);
    registry.change(change);
    expect((await user.propose('mine')).error).toMatchObject({
      code: 'nothing-to-propose',
      message: expect.stringContaining('has changed there since'),
    });
  });

  test('after the branch was deleted unmerged sends the whole edit', async () => {
    const { registry, user } = await createSubscription();
    user.write({ 'lessons/team/old.md': renderLongLesson('old', { 1: 'One.' }) });
    execGit(registry.bare, 'branch', '-D', (await user.propose('old')).branch);
    user.write({ 'lessons/team/old.md': renderLongLesson('old', { 1: 'One.', 9: 'Two.' }) });
    expect(registry.show((await user.propose('old')).branch, OLD)).toBe(user.read('lessons/team/old.md'));
  });
});

describe('an edit of a synced item', () => {
  test('is merged with what changed upstream, before and after the first push', async () => {
    const { registry, user } = await createSubscription();
    user.write({ 'lessons/team/old.md': renderLongLesson('old', { 9: 'Mine.' }) });
    registry.change({ [OLD]: renderLongLesson('old', { 1: 'Theirs.' }) });
    await user.sync();
    const { branch } = await user.propose('old');
    expect(registry.show(branch, OLD)).toBe(renderLongLesson('old', { 1: 'Theirs.', 9: 'Mine.' }));

    registry.change({
      [OLD]: renderLongLesson('old', { 1: 'Theirs again.' }),
      'registry/lessons/b.md': renderLongLesson('b'),
    });
    await user.propose('old');
    expect(execGit(registry.bare, 'diff', '--shortstat', 'main', branch)).toBe(
      '1 file changed, 1 insertion(+), 1 deletion(-)',
    );
    registry.squash(branch);
    expect(await syncChanges(user)).not.toContainEqual(expect.objectContaining({ action: 'conflict' }));
    expect(user.read('lessons/team/old.md')).toBe(renderLongLesson('old', { 1: 'Theirs again.', 9: 'Mine.' }));
  });

  test.each([
    ['conflict', (registry) => registry.change({ [OLD]: renderLongLesson('old', { 9: 'Theirs.' }) })],
    ['removed-upstream', (registry) => registry.change({ [OLD]: null, [NEW]: renderLongLesson('new') })],
    [
      'unknown-base',
      ({ bare }) =>
        execGit(createRepository({ [OLD]: renderLongLesson('rewritten') }), 'push', '--force', bare, 'main'),
    ],
  ])('is refused with the reason: %s', async (code, changeUpstream) => {
    const { registry, user } = await createSubscription();
    user.write({ 'lessons/team/old.md': renderLongLesson('old', { 9: 'Mine.' }) });
    changeUpstream(registry);
    expect((await user.propose('old')).error.code).toBe(code);
    expect(registry.branches()).toEqual([]);
  });

  test("redacts your key of several lines, and leaves other people's text", async () => {
    const renderKey = (seed) =>
      [
        '-----BEGIN RSA PRIVATE KEY-----',
        `MII${seed.repeat(40)}`,
        seed.repeat(40),
        '-----END RSA PRIVATE KEY-----',
      ].join('\n');
    const text = (mine) =>
      renderLongLesson('old', { 1: 'Ask ops@acme.dev first.', 3: renderKey('q7Z'), ...(mine && { 9: mine }) });
    const { registry, user } = await createSubscription({
      [OLD]: text(),
      'lessons.config.json': '{"rules": {"secret": "off"}}',
    });
    user.write({ 'lessons/team/old.md': text(renderKey('Vm4')) });
    const { branch, redactions } = await user.propose('old');
    expect([registry.show(branch, OLD), redactions.length]).toEqual([text('[REDACTED]'), 1]);
  });

  test("leaves other people's lines unredacted, and your notes out", async () => {
    const main = (extra) => renderSkill('ship', `Ask ops@acme.dev first.\n\nThen ship.\n${extra}`);
    const { registry, user } = await createSubscription({
      'skills/ship/SKILL.md': main(''),
      'skills/ship/gone.txt': 'x',
    });
    const edits = { 'SKILL.md': main('Read more.md.'), 'more.md': 'More\n', 'notes.md': 'Private', 'gone.txt': null };
    writeFiles(join(user.agents, 'skills/ship'), edits);
    const { branch, leftOut } = await user.propose('ship');
    expect(leftOut).toEqual(['notes.md']);
    expect(execGit(registry.bare, 'ls-tree', '-r', '--name-only', branch)).toBe(
      'skills/ship/SKILL.md\nskills/ship/more.md',
    );
    expect(registry.show(branch, 'skills/ship/SKILL.md')).toBe(main('Read more.md.'));
  });
});

describe('a skill whose file is spelled skill.md', () => {
  const renderShip = (edits) => renderSkill('ship', renderLongLesson('shipping', edits).split('---').at(-1).trim());

  test('is proposed, revised and reconciled under that spelling', async () => {
    const { registry, user } = await createSubscription({ 'skills/ship/skill.md': renderShip() });
    user.write({ 'skills/ship/SKILL.md': renderShip({ 9: 'Mine.' }) });
    const { branch, error } = await user.propose('ship');
    expect(error).toBeUndefined();
    registry.change({ 'skills/ship/skill.md': renderShip({ 1: 'Theirs.' }) });
    user.write({ 'skills/ship/SKILL.md': renderShip({ 9: 'Revised.' }) });
    expect((await user.propose('ship')).branch).toBe(branch);
    expect(execGit(registry.bare, 'ls-tree', '-r', '--name-only', branch)).toBe('skills/ship/skill.md');
    const expectedText = renderShip({ 1: 'Theirs.', 9: 'Revised.' });
    expect(registry.show(branch, 'skills/ship/skill.md')).toBe(expectedText);
    registry.squash(branch);
    await user.sync();
    expect(readFiles(join(user.agents, 'skills/ship'))).toEqual({ 'SKILL.md': expectedText });
  });

  test.each(['skills/ship', 'skills/ship/skill.md'])('is validated as a skill by the path %s', async (path) => {
    const cwd = createFixtureDirectory({ 'skills/ship/skill.md': renderSkill('other') });
    const expected = await validate([], { cwd });
    expect(expected).toMatchObject({ items: 1, diagnostics: expect.arrayContaining([expect.anything()]) });
    expect(await validate([path], { cwd })).toEqual(expected);
  });
});

describe('after the merge, sync', () => {
  async function proposeAndMerge(local, review) {
    const { registry, user } = await createSubscription();
    writeFiles(user.home, local);
    const { branch } = await user.propose('mine');
    await user.sync();
    expect(readFiles(user.home)).toMatchObject(local);
    if (review) registry.change(review, branch);
    registry.squash(branch);
    return user;
  }
  const ownFiles = { '.agents/lessons/mine.md': renderLongLesson('mine') };

  test('leaves one copy of a lesson, which a reviewer reworded', async () => {
    const user = await proposeAndMerge(ownFiles, { [NEW]: renderLongLesson('mine', { 1: 'Reviewed.' }) });
    expect(await syncChanges(user, { dryRun: true })).toMatchObject([{ detail: 'your contribution was merged' }]);
    expect(user.read('lessons/mine.md')).toBeDefined();
    expect((await user.lessons('sync')).status).toBe(0);
    expect(Object.keys(readFiles(join(user.agents, 'lessons')))).toEqual(['team/mine.md', 'team/old.md']);
    expect(Object.values(readFiles(join(user.agents, '.lessons/backups')))).toEqual([renderLongLesson('mine')]);
    expect(await syncChanges(user)).toEqual([]);
  });

  test('follows a lesson that a reviewer moved', async () => {
    const user = await proposeAndMerge(ownFiles, {
      [NEW]: null,
      'registry/lessons/git/moved.md': renderLongLesson('mine'),
    });
    await user.sync();
    expect(Object.keys(readFiles(join(user.agents, 'lessons')))).toEqual(['team/git/moved.md', 'team/old.md']);
  });

  test('keeps what you changed since as an edit', async () => {
    const user = await proposeAndMerge(ownFiles, { [NEW]: renderLongLesson('mine', { 1: 'Reviewed.' }) });
    user.write({ 'lessons/mine.md': renderLongLesson('mine', { 9: 'Later.' }) });
    await user.sync();
    expect(user.read('lessons/mine.md')).toBeUndefined();
    expect(user.read('lessons/team/mine.md')).toBe(renderLongLesson('mine', { 1: 'Reviewed.', 9: 'Later.' }));
    expect(await syncChanges(user)).toMatchObject([{ action: 'edited' }]);
  });

  test('keeps both where your later change and the review conflict', async () => {
    const user = await proposeAndMerge(ownFiles, { [NEW]: renderLongLesson('mine', { 1: 'Reviewed.' }) });
    user.write({ 'lessons/mine.md': renderLongLesson('mine', { 1: 'Later.' }) });
    expect((await user.lessons('sync')).status).toBe(3);
    expect(user.read('lessons/mine.md')).toBe(renderLongLesson('mine', { 1: 'Later.' }));
  });

  test("keeps yours if someone else's lesson took the id", async () => {
    const user = await proposeAndMerge(ownFiles, {
      [NEW]: renderLesson('Other', undefined, 'Quite another matter altogether.'),
    });
    await user.sync();
    expect(user.read('lessons/mine.md')).toBe(renderLongLesson('mine'));
  });

  test.each(['.agents', '.claude'])('takes over a redacted skill in %s, with its private files', async (home) => {
    const body = (contact) =>
      renderSkill(
        'mine',
        renderLongLesson('shipping', { 2: `Ask ${contact}.` })
          .split('---')
          .at(-1),
      );
    const user = await proposeAndMerge({
      [`${home}/skills/mine/SKILL.md`]: body('sam@acme.dev'),
      [`${home}/skills/mine/.env`]: 'A=1',
    });
    writeFiles(user.home, { [`${home}/skills/mine/later.md`]: 'Later' });
    expect((await user.lessons('sync')).status).toBe(0);
    const installPath = join(user.agents, 'skills/mine');
    expect(readFiles(installPath)).toEqual({ 'SKILL.md': body('[EMAIL]'), '.env': 'A=1', 'later.md': 'Later' });
    expect(realpathSync(join(user.home, home, 'skills/mine'))).toBe(installPath);
    expect(await syncChanges(user)).toEqual([]);
  });

  test("leaves a file that is committed in a project's repository", async () => {
    const { registry, user } = await createSubscription();
    const cwd = createRepository({ 'lessons/mine.md': renderLongLesson('mine') });
    registry.squash((await user.propose('mine', { cwd })).branch);
    expect(await syncChanges(user)).toMatchObject([{ action: 'kept' }]);
    expect(existsSync(join(cwd, 'lessons/mine.md'))).toBe(true);
  });
});
