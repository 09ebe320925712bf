import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory, removeTempDirectories, writeFiles } from '../support/files.ts';
import { commitFiles } from '../support/git.ts';
import { startGitServer } from '../support/git-server.ts';
import { generateLessons, generateSkills, loadSkillCorpus } from './corpus.ts';
import { createEmptyNodeCase, formatMs, formatRatio, formatTable, runOrThrow, timeInterleaved } from './measure.ts';
import { measureResident } from './resident.ts';
import { createBenchUser, createQuery, expectStdout } from './user.ts';

export const getDefaultCorpora = (dataDirectory) => ({
  '20 skills': () => generateSkills(20),
  '2,333 skills': () => loadSkillCorpus(dataDirectory),
  '10,000 lessons': () => generateLessons(10_000),
});
export const LARGE_CORPUS = { '25,000 lessons': () => generateLessons(25_000, 7) };

export async function measureCommands(corpora) {
  const columns = [];
  for (const generateFiles of Object.values(corpora)) {
    columns.push(await measureCorpus(generateFiles()));
    removeTempDirectories();
  }
  const rows = Object.keys(columns[0]).map((operation) => [operation, ...columns.map((column) => column[operation])]);
  return `${formatTable(['Work', ...Object.keys(corpora)], rows)}\n\nIn brackets: times an empty Node process, or for a first sync, times \`git clone --depth 1\`.`;
}

async function measureCorpus(files) {
  const server = await startGitServer();
  const { url, dir, push } = server.host('bench/team', files);
  const [firstFile] = Object.keys(files);
  const id = /([^/]+?)(\/SKILL)?\.md$/.exec(firstFile)[1];
  const author = createBenchUser();
  await author.lessons('publish', dir);
  const pushEdit = (round) => {
    appendFileSync(join(dir, firstFile), `\nEdit ${round}.\n`);
    commitFiles(dir);
    push();
  };
  let [user, out] = [];
  const count = Object.keys(files).length;

  const fullRunTimes = await timeInterleaved(
    {
      validate: {
        run: () => author.lessons('validate', dir),
        after: expectStdout(new RegExp(`${count} items: 0 errors`)),
      },
      build: {
        before: () => (out = createTempDirectory()),
        run: () => author.lessons('build', dir, '--out', out),
        after: expectStdout(/Built/),
      },
      clone: {
        run: () =>
          runOrThrow('git', ['clone', '--quiet', '--depth', '1', url, createTempDirectory()], { env: author.env }),
      },
      install: {
        before: () => (user = createBenchUser()),
        run: () => user.lessons('sync', url),
        after: expectStdout(new RegExp(`${count} added`)),
      },
    },
    3,
  );
  const afterEditTimes = await timeInterleaved(
    {
      'build, one edit': {
        before: pushEdit,
        run: () => author.lessons('build', dir, '--out', out),
        after: expectStdout(/Built/),
      },
      'sync, one edit': { run: () => user.lessons('sync'), after: expectStdout(/1 updated/) },
      'first search after it': {
        run: (round) => user.lessons('search', createQuery(files, round, 3)),
        after: expectStdout(/team:/),
      },
      'sync, no change': { run: () => user.lessons('sync'), after: expectStdout(/up to date|clash/) },
      status: { run: () => user.lessons('status'), after: expectStdout(/team/) },
    },
    5,
  );
  await user.lessons('refresh');
  const readTimes = await timeInterleaved(
    {
      baseline: createEmptyNodeCase(),
      search: { run: (round) => user.lessons('search', createQuery(files, round, 3)), after: expectStdout(/team:/) },
      'search, 500 words': {
        before: (round) => (out = createQuery(files, round, 500)),
        run: () => user.lessons('search', out),
        after: expectStdout(/team:/),
      },
      recall: { run: (round) => user.lessons('recall', createQuery(files, round, 3)) },
      show: { run: () => user.lessons('show', id), after: expectStdout(/commit/) },
      list: { run: () => user.lessons('list'), after: expectStdout(/team:/) },
    },
    15,
  );
  const otherTimes = await timeInterleaved(createOtherCases(user, { id, dir, edit: pushEdit }), 3);
  const resident = await measureResident(user, id, (round) => createQuery(files, round, 3));
  await server.stop();

  const { baseline, ...reads } = readTimes;
  const formatWithRatio = ([operation, time]) => [operation, `${formatMs(time)} (${formatRatio(time / baseline)})`];
  return {
    'empty Node process': formatMs(baseline),
    ...Object.fromEntries(
      Object.entries({ validate: fullRunTimes.validate, build: fullRunTimes.build }).map(formatWithRatio),
    ),
    'first sync, published': `${formatMs(fullRunTimes.install)} (${formatRatio(fullRunTimes.install / fullRunTimes.clone)})`,
    ...Object.fromEntries(Object.entries({ ...afterEditTimes, ...reads, ...otherTimes }).map(formatWithRatio)),
    ...Object.fromEntries(Object.entries(resident).map(([operation, time]) => [operation, `${time.toFixed(1)} ms`])),
  };
}

function createOtherCases({ lessons, home }, { id, dir, edit: pushEdit }) {
  writeFiles(home, {
    '.gitconfig': '[user]\nname = Bench\nemail = bench@example.com\n',
    '.claude/settings.json': '{}',
  });
  const createCase = (...args) => ({ run: () => lessons(...args) });
  return {
    match: createCase('match', '--command', 'git stash'),
    stats: createCase('stats'),
    setup: createCase('setup', 'claude'),
    doctor: createCase('doctor'),
    config: createCase('config'),
    'registry list': createCase('registry', 'list'),
    refresh: createCase('refresh'),
    diff: createCase('diff', id),
    reset: createCase('reset', id),
    archive: createCase('archive', id),
    restore: createCase('restore', id),
    add: {
      run: (round) =>
        lessons('add', '--name', `own${round}`, '--trigger', `make job${round}`, '--body', `Check job ${round} first.`),
    },
    edit: { run: (round) => lessons('edit', `own${round}`, '--priority', '6') },
    promote: { run: (round) => lessons('promote', `own${round}`) },
    'propose --dry-run': { run: (round) => lessons('propose', `own${round}`, '--dry-run') },
    review: createCase('review'),
    test: createCase('test', dir),
    'publish, one edit': { before: pushEdit, run: () => lessons('publish', dir), after: expectStdout(/Published/) },
  };
}
