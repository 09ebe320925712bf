// Records what a release stores, for upgrade.test.ts. Run it once per release, on a build of that release:
//   npx tsx test/upgrade/write-fixture.ts RELEASE/dist/lessons.cjs test/upgrade/54a404f.json
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { captureFixture, getPlaceholders } from './fixture.ts';

const [command, outputFile] = [realpathSync(process.argv[2]), process.argv[3]];
const root = realpathSync(mkdtempSync(join(tmpdir(), 'lessons-upgrade-')));
const [home, project] = [join(root, 'home'), join(root, 'app')];
const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1' };

const runGit = (directory, ...args) => execFileSync('git', args, { cwd: join(root, directory), env });
const runLessons = (args, options = {}) =>
  execFileSync(process.execPath, [command, ...args], { cwd: home, env, ...options });
const renderLesson = (title, frontmatter, body) => `---\n${frontmatter}\n---\n# ${title}\n\n${body}\n`;

function writeFixtureFiles(files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content, { mode: content.startsWith('#!') ? 0o755 : 0o644 });
  }
}

const assistantText = '#lesson\ntool: Bash\ntrigger: frob sync\nproblem: frob sync hangs without a terminal\n'.concat(
  'solution: Run frob sync --batch\ntags: tool:frob\n#/lesson',
);
const message = { role: 'assistant', content: [{ type: 'text', text: assistantText }] };

writeFixtureFiles({
  'home/.gitconfig': '[user]\nname = Test\nemail = test@example.com\n',
  'home/.claude/settings.json': '{\n  "model": "opus"\n}\n',
  'home/.claude/projects/app/one.jsonl': `${JSON.stringify({ type: 'assistant', message, sessionId: 'one', cwd: project })}\n`,
  'home/.codex/config.toml': '# A comment\nmodel = "o3"\n',
  'home/.gemini/settings.json': '{\n  "theme": "dark"\n}\n',
  'app/.git/HEAD': 'ref: refs/heads/main\n',
  'team/registry/lessons/git/stash.md': renderLesson(
    'Stash untracked files',
    'tags: [tool:git]\nmatch:\n  calls: [{command: git stash}]',
    'Pass -u.',
  ),
  'team/registry/lessons/git/rebase.md': renderLesson('Rebase', 'match:\n  keywords: [rebase onto]', 'Fetch first.'),
  'team/registry/lessons/obsolete.md': renderLesson('Obsolete', 'match:\n  keywords: [old advice]', 'Use the fax.'),
  'team/registry/skills/pdf/SKILL.md': '---\nname: pdf\ndescription: Fills in PDF forms\n---\n# PDF\n\nRun fill.sh.\n',
  'team/registry/skills/pdf/fill.sh': '#!/bin/sh\necho filled\n',
  'vendor/registry/lessons/docker.md': renderLesson(
    'Prune volumes',
    'match:\n  keywords: [disk is full]',
    'Café: prune the volumes.',
  ).replaceAll('\n', '\r\n'),
});

// A git registry, and a static build of a second registry.
runGit('team', 'init', '--quiet', '--template=', '--initial-branch=main');
runGit('team', 'add', '--all');
runGit('team', 'commit', '--quiet', '--message', 'Add items');
runGit('.', 'clone', '--quiet', '--bare', '--template=', 'team', 'team.git');
runLessons(['build', join(root, 'vendor'), '--out', join(root, 'public')]);

// The user's home, and a project with a lock.
runLessons(['sync', `file://${root}/team.git`, '--name', 'team']);
runLessons(['sync', join(root, 'public'), '--name', 'vendor']);
runLessons(['sync', `file://${root}/team.git`, '--name', 'shared', '--project', '--only', 'git/stash'], {
  cwd: project,
});
runLessons(['config', 'set', 'maxLessonsPerInjection', '2']);
const editedFile = join(home, '.agents/lessons/team/git/rebase.md');
writeFileSync(editedFile, `${readFileSync(editedFile, 'utf8')}Then run the tests.\n`);
runLessons(['archive', 'team:obsolete', '--reason', 'No fax here']);
runLessons(['add', '--name', 'quote-globs', '--trigger', 'find -name', '--body', 'Quote the glob.']);
runLessons(['propose', 'quote-globs', '--registry', 'team', '--yes']);
runLessons(['scan']);
runLessons(['setup', 'claude', 'codex', 'gemini']);
const payload = { hook_event_name: 'UserPromptSubmit', session_id: 'one', cwd: home, prompt: 'The disk is full' };
runLessons(['hook', 'claude'], { input: JSON.stringify(payload) });

// `team` is the maintainer's checkout. The `cache` directories hold binary files with absolute paths.
const files = captureFixture(root, getPlaceholders(root, command), (path) => !/^team$|\/cache$/.test(path));
writeFileSync(outputFile, `${JSON.stringify(files, null, 2)}\n`);
rmSync(root, { recursive: true });
