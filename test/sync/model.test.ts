// Mixes upstream changes, includes, revocations, local changes and syncs, and compares the home with a model of the
// three digests.
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sync } from '../../src/api/index.ts';
import { computeItemDigest, computeSha256 } from '../../src/format/digest.ts';
import { createFixtureDirectory, createTempDirectory, readFiles, writeFiles } from '../support/files.ts';
import { commitFiles, createRepository } from '../support/git.ts';
import { listChanges, readInstalledFiles } from '../support/team.ts';

const IDS = ['l1', 'l2', 's1', 's2'];
const isSkill = (id) => id[0] === 's';
/** Version 2 of a lesson is a guard. */
const isGuard = (id, version) => !isSkill(id) && version === 2;
const GUARD_FRONTMATTER = '---\naction: block\nmatch:\n  calls:\n    - command: ls\n---\n';

/** Returns the files of one version of an item. Versions of a skill differ in which files they have. */
function getFiles(id, version, lessons) {
  if (version === undefined) return {};
  if (!isSkill(id))
    return { [`${lessons}/dir/${id}.md`]: `${isGuard(id, version) ? GUARD_FRONTMATTER : ''}# ${version}` };
  return {
    [`skills/${id}/SKILL.md`]: `# ${version}`,
    ...(typeof version === 'number' && version > 0 && { [`skills/${id}/v${version}/file`]: 'x' }),
  };
}

function replaceVersion(root, id, before, after, lessons) {
  const deletions = Object.keys(getFiles(id, before, lessons)).map((path) => [path, null]);
  writeFiles(root, { ...Object.fromEntries(deletions), ...getFiles(id, after, lessons) });
}

function computeDigest(id, version) {
  const files = Object.entries(getFiles(id, version, 'lessons')).map(([path, text]) => {
    return { path: path.replace(/^(lessons|skills\/\w+)\//, ''), sha256: computeSha256(text), executable: false };
  });
  return computeItemDigest(files);
}

/** `revoked` is `all`, or the one version that is revoked. */
function renderRevocation(id, revoked) {
  const digest = revoked === 'all' ? undefined : computeDigest(id, revoked);
  return { id: isSkill(id) ? id : `dir/${id}`, digest, reason: 'Wrong' };
}

/** The versions in each commit of the included registry, and the item that it revokes. No script pins the last one. */
const KIT_COMMITS = [
  { versions: { l2: 0, s2: 1 } },
  { versions: { l2: 2, s2: 0 } },
  { versions: { l2: 1, s2: 2 }, revokedId: 'l2' },
  { versions: { l1: 'hostile', l2: 'hostile', s2: 'hostile' }, revokedId: 's2' },
];

function createKit() {
  const source = createRepository({});
  const commits = KIT_COMMITS.map(({ versions, revokedId }) =>
    commitFiles(source, {
      ...{ lessons: null, skills: null },
      ...Object.assign({}, ...IDS.map((name) => getFiles(name, versions[name], 'lessons'))),
      'lessons.config.json': JSON.stringify({ revoked: revokedId && [renderRevocation(revokedId, 'all')] }),
    }),
  );
  return { source, commits };
}

/** The registry's own version takes precedence over an included one. */
function getExpectedVersion(id, { own }, pin) {
  const { versions = {}, revokedId } = KIT_COMMITS[pin] ?? {};
  return own ?? (id === revokedId ? undefined : versions[id]);
}

const isRevoked = ({ revoked }, version) => version !== undefined && (revoked === 'all' || revoked === version);

/** Returns true if sync reports the revocation: whenever it uninstalls, and the first time that it withholds. */
function applyModelRevocation(item) {
  if (!isRevoked(item, item.reported)) item.reported = undefined;
  if (isRevoked(item, item.recorded)) {
    Object.assign(item, {
      reported: item.recorded,
      recorded: undefined,
      actual: undefined,
      adopted: false,
      hasExtra: false,
    });
    return true;
  }
  if (item.reported !== undefined || !isRevoked(item, item.expected)) return false;
  item.reported = item.expected;
  return true;
}

/** `policy` is undefined in a manual sync. Each numbered version of a skill above 0 has its own non-inert file. */
function isHeld(id, { expected, recorded, actual }, policy) {
  const isUnedited = actual === undefined ? expected !== undefined : actual === recorded;
  if (!policy || !isUnedited || expected === recorded) return false;
  if (isSkill(id)) return policy === 'review' || expected > 0;
  return policy === 'review' && (isGuard(id, expected) || isGuard(id, actual));
}

function applyModelSync(id, item, policy) {
  const { expected, recorded, actual } = item;
  if (isRevoked(item, expected)) return undefined;
  if (isHeld(id, item, policy) && !(expected === undefined && item.adopted)) return 'held';
  if (expected === undefined) {
    if (recorded === undefined) return undefined;
    if (actual !== undefined && !item.adopted && actual !== recorded) return 'conflict';
    const outcome = actual !== undefined && item.adopted ? 'kept' : 'removed';
    Object.assign(item, { recorded: undefined, adopted: false, actual: outcome === 'kept' ? actual : undefined });
    return outcome;
  }
  if (actual === expected) {
    Object.assign(item, { recorded: expected, adopted: item.adopted || recorded === undefined });
    return recorded === undefined ? 'adopted' : recorded === expected ? undefined : 'updated';
  }
  if (actual !== undefined && recorded === undefined) return 'clash';
  if (actual !== undefined && actual !== recorded) return expected === recorded ? 'edited' : 'conflict';
  Object.assign(item, { recorded: expected, actual: expected, adopted: item.adopted && actual !== undefined });
  return actual === undefined ? 'added' : 'updated';
}

const id = fc.constantFrom(...IDS);
const steps = fc.array(
  fc.oneof(
    fc.record({ kind: fc.constant('upstream'), id, version: fc.constantFrom(0, 1, 2, undefined) }),
    fc.record({ kind: fc.constant('local'), id, version: fc.constantFrom('mine', 'yours', 'upstream', undefined) }),
    fc.record({ kind: fc.constant('extra'), id: fc.constantFrom('s1', 's2') }),
    fc.record({ kind: fc.constant('pin'), version: fc.constantFrom(0, 1, 2, undefined, undefined, undefined) }),
    fc.record({ kind: fc.constant('revoke'), id, version: fc.constantFrom('all', 0, 1, 2, undefined) }),
    { weight: 3, arbitrary: fc.record({ kind: fc.constantFrom('sync', 'unattended') }) },
  ),
  { minLength: 10, maxLength: 40, size: 'max' },
);

/** Reaches the outcomes that a short random script rarely does. */
const RARE_SCRIPT = [
  ['upstream', 'l1', 0],
  ['local', 'l1', 'upstream'],
  ['upstream', 's1', 1],
  ['pin', undefined, 1],
  ['sync'],
  ['upstream', 'l1', undefined],
  ['local', 's1', 'mine'],
  ['sync'],
  ['upstream', 's1', 2],
  ['sync'],
  ['revoke', 's1', 1],
  ['revoke', 'l2', 'all'],
  ['unattended'],
].map(([kind, id, version]) => ({ kind, id, version }));

test('the home always matches the model', async () => {
  const outcomes = new Set();
  const coveredCases = new Set();
  const kit = createKit();
  const runScript = async (script, updates) => {
    const [upstream, userFolder] = [createFixtureDirectory({ 'lessons/base.md': '# Base' }), createTempDirectory()];
    const agents = join(userFolder, '.agents');
    const options = { userFolder, cwd: userFolder };
    const items = Object.fromEntries(IDS.map((name) => [name, {}]));
    let pin;
    await sync({ ...options, source: upstream, name: 'team', updates });

    for (const { kind, id, version } of [...script, { kind: 'sync' }]) {
      const item = items[id];
      for (const name of IDS) items[name].expected = getExpectedVersion(name, items[name], pin);
      if (kind === 'upstream') {
        replaceVersion(upstream, id, item.own, version, 'lessons');
        item.own = version;
      } else if (kind === 'pin' || kind === 'revoke') {
        if (kind === 'pin') pin = version;
        else item.revoked = version;
        const includes = pin === undefined ? [] : [{ name: 'kit', source: kit.source, commit: kit.commits[pin] }];
        const revokedIds = IDS.filter((name) => items[name].revoked !== undefined);
        const revoked = revokedIds.map((name) => renderRevocation(name, items[name].revoked));
        writeFiles(upstream, { 'lessons.config.json': JSON.stringify({ includes, revoked }) });
      } else if (kind === 'local') {
        const next = version === 'upstream' ? item.expected : version;
        replaceVersion(agents, id, item.actual, next, 'lessons/team');
        item.actual = next;
      } else if (kind === 'extra') {
        writeFiles(agents, { [`skills/${id}/notes/mine`]: 'note' });
        item.hasExtra = true;
      } else {
        const unattended = kind === 'unattended';
        const backedUpTexts = [];
        const expectedChanges = IDS.flatMap((name) => {
          const state = items[name];
          if (isRevoked(state, state.recorded)) {
            const isEdited = state.actual !== undefined && state.actual !== state.recorded;
            if (isEdited) backedUpTexts.push(...Object.values(getFiles(name, state.actual, 'lessons')));
            if (state.hasExtra) backedUpTexts.push('note');
            const properties = {
              edited: isEdited,
              included: state.own === undefined && state.expected !== undefined,
              'by digest': state.revoked !== 'all',
              'under review': unattended && updates === 'review',
            };
            for (const [label, holds] of Object.entries(properties)) if (holds) coveredCases.add(label);
          }
          return [
            applyModelRevocation(state) && 'revoked',
            applyModelSync(name, state, unattended ? updates : undefined),
          ]
            .filter(Boolean)
            .map((outcome) => `${outcome} team:${name}`);
        });
        const changes = listChanges(await sync({ ...options, unattended })).map((line) => line.replace('dir/', ''));
        expect(changes).toEqual(expectedChanges.sort());
        expect(Object.values(readFiles(join(agents, '.lessons/backups')))).toEqual(
          expect.arrayContaining(backedUpTexts),
        );
        const extras = IDS.filter((name) => items[name].hasExtra).map((name) => [`skills/${name}/notes/mine`, 'note']);
        const otherFiles = { 'lessons/team/base.md': '# Base', ...Object.fromEntries(extras) };
        expect(readInstalledFiles(agents)).toEqual(
          Object.assign({}, otherFiles, ...IDS.map((name) => getFiles(name, items[name].actual, 'lessons/team'))),
        );
        for (const line of changes) outcomes.add(line.split(' ')[0]);
      }
    }
  };
  await fc.assert(fc.asyncProperty(steps, fc.constantFrom('review', 'auto'), runScript), {
    seed: 3,
    examples: [[RARE_SCRIPT, 'review']],
    numRuns: Number(process.env.FUZZ_RUNS ?? 25),
  });
  expect([...outcomes].sort()).toEqual([
    'added',
    'adopted',
    'clash',
    'conflict',
    'edited',
    'held',
    'kept',
    'removed',
    'revoked',
    'updated',
  ]);
  expect([...coveredCases].sort()).toEqual(['by digest', 'edited', 'included', 'under review']);
});
