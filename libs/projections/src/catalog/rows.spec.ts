import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { TEMPORARY } from '../following/projection-file.js';
import { Rows } from './rows.js';

let rows;
beforeEach(async () => (rows = await Rows.open(TEMPORARY)));
afterEach(() => rows.close());

const put = (entries, rest) => rows.commit({ rows: new Map(Object.entries(entries)), ...rest });
const keys = async (range) =>
  (await rows.read([{ prefix: '', limit: 100, ...range }]))[0].map(({ key }) => key);

test('rows are in the order of their bytes, and a range takes a prefix of them after a key', async () => {
  const ordered = ['a', 'a\x01', 'a\x01b', 'ab', 'a\uffff', 'a🌊', 'b'];
  await put(Object.fromEntries(ordered.toReversed().map((key) => [key, '"~"'])));
  expect(await keys()).toEqual(ordered);
  expect(await keys({ prefix: 'a', after: 'ab' })).toEqual(['a\uffff', 'a🌊']);
  expect(await keys({ after: 'a', limit: 2 })).toEqual(['a\x01', 'a\x01b']);
  expect(await keys({ prefix: 'b', after: 'a' })).toEqual(['b']);
  expect(await keys({ prefix: 'a', after: 'c' })).toEqual([]);
});

test('a row is replaced or removed without its neighbours', async () => {
  await put({ a: '1', 'a\x01': '2', ab: '3' });
  await put({ a: '0', ab: undefined });
  expect(
    await rows.read([
      { prefix: 'a', limit: 9 },
      { prefix: 'z', limit: 9 },
    ]),
  ).toEqual([
    [
      { key: 'a', value: '0' },
      { key: 'a\x01', value: '2' },
    ],
    [],
  ]);
});

test('a guard lets one of two equal commits through, and a refused one changes nothing', async () => {
  const absent = { key: 'at', value: undefined };
  expect(await put({ at: '1', a: '1' }, { guard: absent })).toBe(true);
  expect(await put({ at: '1', b: '1' }, { guard: absent, cleared: [''] })).toBe(false);
  expect(await keys()).toEqual(['a', 'at']);
  expect(await put({ c: '1' }, { guard: { key: 'at', value: '1' }, cleared: [''] })).toBe(true);
  expect(await keys()).toEqual(['c']);
});

test('a cleared prefix loses its rows, except those that the same commit writes', async () => {
  await put({ a: '1', ab: '1', abc: '1', b: '1' });
  await put({ abd: '2' }, { cleared: ['ab'] });
  expect(await keys()).toEqual(['a', 'abd', 'b']);
});
