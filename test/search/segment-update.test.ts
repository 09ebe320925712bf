import { expect, test } from 'vitest';
import { invertDocuments } from '../../src/search/invert.ts';
import { Postings } from '../../src/search/postings.ts';
import { updateSegment } from '../../src/search/segment-update.ts';
import { buildSegment } from '../../src/search/segment-writer.ts';
import { createSeededRandom } from '../bench/corpus.ts';
import { openSegment } from '../bench/quality-index.ts';
import { createDocument } from './library.ts';

const STEMS = 'stash merge commit rebase index lock build test push pull tag fetch clone reset graft'.split(' ');
const WORDS = [
  ...STEMS.flatMap((stem) => [stem, `${stem}s`, `${stem}ing`, `${stem}ed`, stem.toUpperCase(), `un${stem}File`]),
  ...['café', 'cafe\u0301', '数据库', 'Ошибка', 'c++', '127.0.0.1', 'is', 'ies', 'the', '(git)', 'a\ngit'],
];

function describeSegment(segment, terms) {
  const postingsByTerm = terms.map((term) => {
    const postings = new Postings(segment.documentCount);
    segment.readPostings(term, postings, 0, undefined);
    return [term, ...['documents', 'body', 'head'].map((key) => postings[key].subarray(0, postings.length))].join(' ');
  });
  const { documentCount, totalLength, lengthRoots, nameLengths } = segment;
  return [documentCount, totalLength, [...lengthRoots], [...nameLengths], segment.readWords(), postingsByTerm];
}

function updateDocuments(previous, previousDocuments, documents) {
  return updateSegment({
    previous,
    previousOrdinals: documents.map((document) => previousDocuments.indexOf(document)),
    readDocument: (ordinal) => documents[ordinal],
    readPreviousDocument: (ordinal) => previousDocuments[ordinal],
  });
}

test.each([1, 2, 3])('a chain of updates has the content of a full build, with seed %i', (seed) => {
  const random = createSeededRandom(seed * 7919);
  const pickIndex = (length) => Math.floor(random() * length);
  const generateText = (count) =>
    Array.from({ length: pickIndex(count) }, () => WORDS[pickIndex(WORDS.length)]).join(' ');
  const generateDocument = () =>
    createDocument(`${STEMS[pickIndex(15)]}-${pickIndex(99)}`, generateText(16), { description: generateText(4) });
  let documents = Array.from({ length: 30 }, generateDocument);
  let segment = openSegment(buildSegment(documents));
  for (let round = 0; round < 40; round++) {
    const previousDocuments = documents;
    for (let count = 1 + pickIndex(2); count > 0; count--) {
      const index = pickIndex(documents.length);
      const edited = { ...documents[index], body: `${documents[index].body} ${generateText(3)}` };
      const replacements = [[], [edited], [generateDocument()], [generateDocument(), documents[index]]];
      documents = documents.toSpliced(index, 1, ...replacements[documents.length < 25 ? 3 : pickIndex(4)]);
    }
    segment = openSegment(updateDocuments(segment, previousDocuments, documents));
    const terms = [...invertDocuments([...previousDocuments, ...documents]).entries.keys()];
    expect(describeSegment(segment, terms)).toEqual(describeSegment(openSegment(buildSegment(documents)), terms));
  }
});

test('an update declines if most documents differ', () => {
  const documents = STEMS.map((stem) => createDocument(stem, stem));
  expect(updateDocuments(openSegment(buildSegment(documents)), documents, documents.slice(8))).toBeUndefined();
});
