// Scores search on labelled queries, beside stock lunr and minisearch.
import { rankWithWeights } from '../../src/search/rank.ts';
import { WEIGHTS, type Weights } from '../../src/search/scores.ts';
import { formatTable } from './measure.ts';
import { type LabelledQuery, LESSON_SETS, loadLessons, loadQueries, loadSkills, SKILL_SETS } from './quality-data.ts';
import { indexInBuckets } from './quality-index.ts';
import { createLunrSearch, createMiniSearch, type Search } from './quality-peers.ts';

type ScoreBySet = Record<string, number>;

const DEPTH = 10;
const SETS = [...SKILL_SETS, ...LESSON_SETS];

/** The shipped weights were tuned on all the sets, so this grid excludes them. */
const GRID: Record<keyof Weights, number[]> = {
  saturation: [1.2, 3, 6],
  lengthDiscount: [0.75, 1],
  head: [0.1, 0.4],
  name: [0.2, 0.6],
};

/** A markdown table of nDCG@10. */
export async function measureQuality(dataDirectory: string): Promise<string> {
  const pools = [
    { documents: loadSkills(dataDirectory), sets: SKILL_SETS },
    { documents: loadLessons(dataDirectory), sets: LESSON_SETS },
  ].map((pool) => ({ ...pool, index: indexInBuckets(pool.documents) }));
  const queries = Object.fromEntries(SETS.map((set) => [set, loadQueries(dataDirectory, set)]));

  const scoreSearch = (createSearch: (pool: (typeof pools)[number]) => Search): ScoreBySet =>
    Object.fromEntries(
      pools.flatMap((pool) => {
        const search = createSearch(pool);
        return pool.sets.map((set) => [
          set,
          getMean(queries[set].map((query) => computeNdcg(search(query.query), query))),
        ]);
      }),
    );
  const scoreWeights = (weights: Weights): ScoreBySet =>
    scoreSearch(
      ({ index }) =>
        (query) =>
          rankWithWeights(weights, index.segments, query, { limit: DEPTH }).hits.map(index.idOf),
    );

  return formatScoreTable({
    'Stock lunr': scoreSearch(({ documents }) => createLunrSearch(documents)),
    minisearch: scoreSearch(({ documents }) => createMiniSearch(documents)),
    '**lessons, cross-validated**': leaveOneSetOut(listGridPoints().map(scoreWeights)),
    '**lessons, as shipped**': scoreWeights(WEIGHTS),
    'without the head score': scoreWeights({ ...WEIGHTS, head: 0 }),
    'without the name bonus': scoreWeights({ ...WEIGHTS, name: 0 }),
  });
}

function listGridPoints(): Weights[] {
  return Object.entries(GRID).reduce(
    (points, [name, values]) => points.flatMap((point) => values.map((value) => ({ ...point, [name]: value }))),
    [WEIGHTS],
  );
}

/** Scores each set with the weights that do best on the other skill sets. */
function leaveOneSetOut(results: ScoreBySet[]): ScoreBySet {
  return Object.fromEntries(
    SETS.map((heldOut) => {
      const getMeanOnOtherSets = (result: ScoreBySet) =>
        getMean(SKILL_SETS.filter((set) => set !== heldOut).map((set) => result[set]));
      return [heldOut, results.toSorted((a, b) => getMeanOnOtherSets(b) - getMeanOnOtherSets(a))[0][heldOut]];
    }),
  );
}

function computeNdcg(ids: string[], { relevant }: LabelledQuery): number {
  const computeDcg = (ranked: string[]) =>
    ranked
      .slice(0, DEPTH)
      .reduce(
        (sum, id, rank) => sum + (relevant.includes(id) && ranked.indexOf(id) === rank ? 1 / Math.log2(rank + 2) : 0),
        0,
      );
  return computeDcg(ids) / computeDcg(relevant);
}

function getMean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

function formatScoreTable(results: Record<string, ScoreBySet>): string {
  const header = ['nDCG@10', ...SKILL_SETS, 'Mean of the five', ...LESSON_SETS];
  const rows = Object.entries(results).map(([name, result]) => {
    const skills = SKILL_SETS.map((set) => result[set]);
    const figures = [...skills, getMean(skills), ...LESSON_SETS.map((set) => result[set])];
    return [name, ...figures.map((figure) => figure.toFixed(3))];
  });
  return formatTable(header, rows);
}
