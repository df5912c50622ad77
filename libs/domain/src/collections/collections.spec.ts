import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { range } from '../../../../test/support/messages.js';
import { MergedEntries } from '../history/merged-entries.js';
import { SortedMap } from './sorted-map.js';
import { Vector } from './vector.js';

const holds = (...property) => fc.assert(fc.property(...property), { seed: 1, numRuns: 200 });
const keys = fc.nat(60);

test('a sorted map is as a sorted list of its pairs, whatever is set and deleted', () => {
  holds(fc.array(fc.tuple(keys, fc.boolean()), { size: 'large' }), keys, (changes, probe) => {
    let map = new SortedMap();
    const model = new Map();
    for (const [at, [key, isSet]] of changes.entries()) {
      map = isSet ? map.set(key, at) : map.delete(key);
      if (isSet) model.set(key, at);
      else model.delete(key);
    }
    const sorted = [...model].sort(([a], [b]) => a - b);
    const valuesWhere = (passes) => sorted.filter(([key]) => passes(key)).map(([, value]) => value);
    expect([map.size, map.get(probe), map.has(probe)]).toEqual([
      model.size,
      model.get(probe),
      model.has(probe),
    ]);
    expect([...map.values()]).toEqual(valuesWhere(() => true));
    expect([...map.values('ascending', probe)]).toEqual(valuesWhere((key) => key > probe));
    expect([...map.values('descending', probe)]).toEqual(
      valuesWhere((key) => key < probe).reverse(),
    );
    expect(map.floor(probe)?.value).toBe(valuesWhere((key) => key <= probe).at(-1));
  });
});

test('a sorted map stays shallow when ids come in order, and keeps them in the order of their numbers', () => {
  const map = range(10_000).reduce((all, at) => all.set(`j${at}`, at), new SortedMap());
  expect(map.root.height).toBeLessThanOrEqual(15);
  expect([...map.values()]).toEqual(range(10_000));
});

test('a vector finds each item, and pushing leaves the earlier vector as it was', () => {
  const versions = [new Vector()];
  for (const item of range(33_000)) versions.push(versions.at(-1).push(item));
  for (const size of [0, 1, 32, 33, 1024, 1025, 32_768, 33_000]) {
    expect([...versions[size]]).toEqual(range(size));
    expect(versions[size].last(3)).toEqual(range(size).slice(-3));
    expect([-1, 0.5, NaN, size].map((at) => versions[size].get(at))).toEqual(
      Array(4).fill(undefined),
    );
  }
});

test('merged entries are as a set', () => {
  holds(fc.array(fc.array(keys, { maxLength: 25 })), (merges) => {
    const merged = merges.reduce(
      (all, numbers) => all.with(numbers.map((number) => ({ id: `e${number}` }))),
      new MergedEntries(),
    );
    const model = new Set(merges.flat());
    expect(range(62).filter((number) => merged.has(`e${number}`))).toEqual(
      range(62).filter((number) => model.has(number)),
    );
  });
});

test('entries that are merged one after the other become one range', () => {
  const merged = range(1000).reduce((all, at) => all.with([{ id: `e${at}` }]), new MergedEntries());
  expect(merged.ranges.size).toBe(1);
});
