import { appendFileSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { archiveItem, restoreItem } from '../../src/api/archive.ts';
import { editItem } from '../../src/api/edit.ts';
import { refreshLibrary } from '../../src/api/refresh.ts';
import { syncRegistries } from '../../src/api/sync.ts';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { replaceStamp } from '../../src/home/stamp.ts';
import { getSummariesDirectory } from '../../src/library/bucket-summary.ts';
import { getEnforcedGuards, listGuardRelevantLessons } from '../../src/library/guards/coverage.ts';
import { Library } from '../../src/library/library.ts';
import { withView } from '../../src/library/open-library.ts';
import { applyPrecedence } from '../../src/library/precedence.ts';
import { getSyncedStateFile } from '../../src/library/synced-state.ts';
import { getTriggerIndexFile, withTriggerIndex } from '../../src/library/trigger-index.ts';
import { getViewFile } from '../../src/library/view.ts';
import { withBucketReader } from '../../src/store/bucket-file.ts';
import { createSeededRandom } from '../bench/corpus.ts';
import { createFixtureDirectory, createTempDirectory, readFiles, writeFiles } from '../support/files.ts';

/** Longer than the timestamp resolution, within which no cache trusts a stat signature. */
const SETTLE_MS = 15;

const createLesson = (index, version = 0) =>
  `---\n${index % 4 === 0 ? 'action: block\n' : ''}match:\n  calls:\n    - command: tool${index}\n---\n# Title\n\nText ${version}.\n`;
const createSkill = (name, version = 0) => `---\nname: ${name}\ndescription: Version ${version}\n---\nText.\n`;
const getLessonId = (index) => `topic${index % 3}/lesson-${index}`;

async function createSubscriber(lessonCount) {
  const lessons = Array.from({ length: lessonCount }, (_, index) => [
    `lessons/${getLessonId(index)}.md`,
    createLesson(index),
  ]);
  const registry = createFixtureDirectory({
    ...Object.fromEntries(lessons),
    'skills/pdf/SKILL.md': createSkill('pdf'),
  });
  const home = createTempDirectory();
  const project = createFixtureDirectory({ '.agents/.keep': '' });
  const options = { userFolder: home, cwd: project };
  await syncRegistries({ ...options, source: registry, name: 'team' });
  const workspace = resolveWorkspace(options);
  const readView = async () => {
    await sleep(SETTLE_MS);
    return withView(workspace, async ({ dependencies: _, ...view }) => view);
  };
  return { registry, project, options, workspace, readView, agents: join(home, '.agents') };
}

/** Builds the view without its caches, and then puts them back, so that an error in them can accumulate. */
async function rebuildView({ workspace, readView }) {
  const files = [getViewFile(workspace), getSyncedStateFile(workspace)].filter(existsSync);
  const contents = files.map((file) => readFileSync(file));
  for (const path of [...files, getSummariesDirectory(workspace)]) rmSync(path, { recursive: true, force: true });
  const view = await readView();
  for (const [index, file] of files.entries()) writeFileSync(file, contents[index]);
  return view;
}

/** Checks the view and an agent's guard check against `applyPrecedence` on every item, including those that the view does not load. */
async function expectFullPrecedence(workspace, view) {
  const ordinals = view.sources.flatMap(({ buckets }) => buckets.map(({ count }) => [...Array(count).keys()]));
  const actual = await Library.open(workspace, view, (library) => library.listEntriesAt(ordinals));
  const getName = ({ origin, item }) => `${origin.home} ${origin.registry} ${item.type} ${item.id}`;
  const editedNames = new Set(actual.filter(({ origin }) => origin.edited).map(getName));
  const expected = actual.map((entry) => {
    const installed = entry.path !== null;
    return { ...entry, installed, hidden: !installed && editedNames.has(getName(entry)), shadows: [] };
  });
  applyPrecedence(expected);
  expect(actual.map((entry) => [getName(entry), entry.shadowed, entry.shadows])).toEqual(
    expected.map((entry) => [getName(entry), entry.hidden, entry.shadows]),
  );
  const listGuardNames = (entries) =>
    getEnforcedGuards(entries.filter(({ item, path }) => item.type === 'lesson' && path !== null)).map(getName);
  expect(listGuardNames(await listGuardRelevantLessons(workspace))).toEqual(listGuardNames(actual));
}

test.each([1, 2])('an incrementally built view equals a rebuilt one (seed %i)', async (seed) => {
  const subscriber = await createSubscriber(70);
  const { registry, project, options, workspace, agents, readView } = subscriber;
  const random = createSeededRandom(seed * 7919);
  const pick = (values) => values[Math.floor(random() * values.length)];
  const ignoreRefusal = (error) => expect(['not-installed', 'not-archived', 'unknown-id']).toContain(error.code);
  const sync = () => syncRegistries({ ...options, update: true });
  const getInstalledFile = (id) => join(agents, 'lessons/team', `${id}.md`);
  const editInPlace = (id) => existsSync(getInstalledFile(id)) && appendFileSync(getInstalledFile(id), 'Edit.\n');
  const archivedIds = [];
  const operations = {
    'add with the same id': (id, index, step) =>
      writeFiles(agents, { [`lessons/${id}.md`]: createLesson(index, step) }),
    'add with the same content': (_, index, step) =>
      writeFiles(agents, { [`lessons/copy${step}.md`]: createLesson(index) }),
    'add beside synced files': (_, index, step) =>
      writeFiles(agents, { [`lessons/team/topic${index % 3}/own${step}.md`]: createLesson(99, step) }),
    'add a vendored file': (id, index, step) =>
      writeFiles(project, { [`.agents/lessons/team/${id}.md`]: createLesson(index, step) }),
    'delete a synced file': (id) => rmSync(getInstalledFile(id), { force: true }),
    'delete a locked file': (id) => rmSync(join(project, '.agents/lessons/other', `${id}.md`), { force: true }),
    'replace a synced file': (id, index) => writeFiles(agents, { [`lessons/team/${id}.md`]: createLesson(index) }),
    'edit a synced lesson': (id, _, step) =>
      editItem(`team:${id}`, { description: `Step ${step}` }, options).catch(ignoreRefusal),
    'edit a synced skill': (_, __, step) => editItem('team:pdf', { description: `Step ${step}` }, options),
    'edit in place, then sync': (id) => {
      editInPlace(id);
      return sync();
    },
    'edit in place, then refresh': (id) => {
      editInPlace(id);
      return refreshLibrary(options);
    },
    'change upstream': (id, index, step) => {
      writeFiles(registry, {
        [`lessons/${id}.md`]: pick([null, createLesson(index, step), createLesson(index, step)]),
      });
      return sync();
    },
    'subscribe the project': () =>
      syncRegistries({ ...options, source: registry, name: 'other', project: true, only: ['topic1/*'] }),
    archive: async (id) => archivedIds.push(id) && archiveItem(`team:${id}`, options).catch(ignoreRefusal),
    restore: (id) => restoreItem(`team:${archivedIds.pop() ?? id}`, options).catch(ignoreRefusal),
  };
  const names = [...Object.keys(operations), ...Object.keys(operations)]
    .map((name) => [random(), name])
    .sort(([a], [b]) => a - b)
    .map(([, name]) => name);
  await readView();
  for (const [step, name] of names.entries()) {
    const index = Math.floor(random() * 8);
    await operations[name](getLessonId(index), index, step + 1);
    const view = await readView();
    expect(view, `step ${step}: ${name}`).toEqual(await rebuildView(subscriber));
    await expectFullPrecedence(workspace, view);
  }
});

test('a change to a local item reuses the synced state, and damage to its caches is detected', async () => {
  const subscriber = await createSubscriber(70);
  const { workspace, agents, readView } = subscriber;
  await readView();
  const stateFile = getSyncedStateFile(workspace);
  const { ino } = statSync(stateFile);
  writeFiles(agents, { [`lessons/${getLessonId(1)}.md`]: createLesson(1, 1) });
  const view = await readView();
  expect(statSync(stateFile).ino).toBe(ino);

  const [summaryName] = Object.keys(readFiles(getSummariesDirectory(workspace)));
  const replaceInFile = (file, from, to) => {
    expect(readFileSync(file, 'latin1')).toContain(from);
    writeFileSync(file, readFileSync(file, 'latin1').replace(from, to), 'latin1');
  };
  replaceInFile(stateFile, '"uninstalled":[]', '"uninstalled":[0]');
  replaceInFile(join(getSummariesDirectory(workspace), summaryName), `${getLessonId(1)}"`, 'other"');
  replaceStamp(workspace.user);
  expect(await readView()).toEqual(view);
});

test('a synced lesson that is both edited and shadowed can be named', async () => {
  const { options, agents } = await createSubscriber(2);
  const id = getLessonId(1);
  await editItem(id, { priority: 6 }, options);
  writeFiles(agents, { [`lessons/${id}.md`]: createLesson(1, 1) });
  const { path } = await editItem(`team:${id}`, { priority: 7 }, options);
  expect(path).toBe(join(agents, 'lessons/team', `${id}.md`));
});

test('findMentions returns exactly the records that contain a text', async () => {
  const { sources } = await (await createSubscriber(30)).readView();
  const [{ dir, buckets }] = sources;
  withBucketReader(dir, buckets[0], (reader) => {
    const records = reader.readItems().map((item) => JSON.stringify(item));
    for (const text of ['', 'lesson-1', 'topic0/lesson-0', 'lesson-29', 'pdf', 'absent'])
      expect(reader.findMentions(text)).toEqual([...records.keys()].filter((index) => records[index].includes(text)));
  });
});

test('a sync invalidates the view and the trigger index only if something changed', async () => {
  const { options, workspace, agents } = await createSubscriber(3);
  const isRebuiltAfterSync = async () => {
    const readIndex = async () => {
      await sleep(SETTLE_MS);
      await withTriggerIndex(workspace, 'trusted', async () => {});
      return [getTriggerIndexFile(workspace), getViewFile(workspace)].map((file) => statSync(file).ctimeMs);
    };
    const before = await readIndex();
    await syncRegistries(options);
    await withView(workspace, async () => {});
    return (await readIndex()).map((time, index) => time !== before[index]);
  };
  await syncRegistries(options);
  expect(await isRebuiltAfterSync()).toEqual([false, false]);
  for (const text of ['First edit.\n', 'Second edit.\n']) {
    appendFileSync(join(agents, 'lessons/team', `${getLessonId(1)}.md`), text);
    expect(await isRebuiltAfterSync()).toEqual([true, true]);
    expect(await isRebuiltAfterSync()).toEqual([false, false]);
  }
});
