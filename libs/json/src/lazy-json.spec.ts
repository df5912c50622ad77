import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { chunksOf, later, lazyList, piecesOf, RawJson } from './index.js';

async function* streamOf(pages) {
  yield* pages;
}

async function textOf(value) {
  const chunks = [];
  for await (const chunk of chunksOf(piecesOf(value))) chunks.push(Buffer.from(chunk));
  return Buffer.concat(chunks).toString();
}

const FORMS = [
  (value) => value,
  (value) => new RawJson(Buffer.from(JSON.stringify(value))),
  (value) => (Array.isArray(value) ? lazyList(streamOf([value])) : later(() => value)),
];

test('a lazy list is written as the array of all its pages', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(fc.tuple(fc.jsonValue(), fc.constantFrom(...FORMS)), { maxLength: 3 })),
      async (pages) => {
        const lazy = pages.map((page) => page.map(([value, form]) => form(value)));
        expect(await textOf({ items: lazyList(streamOf(lazy)), end: true })).toBe(
          JSON.stringify({ items: pages.flat().map(([value]) => value), end: true }),
        );
      },
    ),
    { seed: 1 },
  ));

test('a later value sees the list before it written', async () => {
  let count = 0;
  async function* pages() {
    while (count < 3) yield [++count];
  }
  expect(await textOf([lazyList(pages()), later(() => count)])).toBe('[[1,2,3],3]');
});
