import { expect, test } from 'vitest';
import { syncRegistries } from '../../src/api/sync.ts';
import { resolveWorkspace } from '../../src/home/paths.ts';
import { withSyncState } from '../../src/sync/resolve-sync-state.ts';
import { createFixtureDirectory, createTempDirectory } from '../support/files.ts';
import { renderLesson } from '../support/items.ts';

const IDS = ['stash', 'git/stash', 'café au lait', 'other'];
const source = createFixtureDirectory(Object.fromEntries(IDS.map((id) => [`lessons/${id}.md`, renderLesson(id)])));

test.each([{}, { only: ['stash'] }, { except: ['stash'] }])(
  'with %j, lessonId gives the full target',
  async (patterns) => {
    const home = createTempDirectory();
    const options = { userFolder: home, cwd: home };
    await syncRegistries({ ...options, source, ...patterns });
    const workspace = resolveWorkspace(options);
    const listTargets = (lessonId) =>
      withSyncState(workspace, workspace.user, { cached: true, offline: true, lessonId }, async ({ target }) =>
        [...target.items].map(([path, { id, digest }]) => ({ path, id, digest })),
      );
    const all = await listTargets(undefined);
    expect(all.length).toBeGreaterThan(0);
    for (const id of IDS) {
      const isLesson = (item) => item.id === id;
      expect((await listTargets(id)).filter(isLesson)).toEqual(all.filter(isLesson));
    }
    if (Object.keys(patterns).length === 0) expect(await listTargets('other')).toHaveLength(1);
  },
);
