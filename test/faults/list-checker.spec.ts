import { expect, test } from '@jest/globals';
import { anomaliesIn } from './processes/list-checker.js';

const operation =
  (kind) =>
  (values, fields = {}) => ({ kind, list: 'main', values: [...values], outcome: 'ok', ...fields });
const [append, read] = [operation('append'), operation('read')];
const fork = (fields) => operation('fork')('', { list: 'side', parent: 'main', ...fields });
const [failed, unknown, onSide] = [{ outcome: 'failed' }, { outcome: 'unknown' }, { list: 'side' }];
const THROUGHOUT = { began: -1, ended: 100 };

/** Each letter is a value. Operations follow one another, unless they say when they ran. */
function namesOfAnomalies(operations, main, side) {
  const history = operations.map((one, at) => ({ began: 2 * at, ended: 2 * at + 1, ...one }));
  const lists = { main: [...main], ...(side && { side: [...side] }) };
  return anomaliesIn(history, lists).map(({ anomaly }) => anomaly);
}

test.each([
  ['one operation after another', [append('ab'), read('ab'), append('c'), read('abc')], 'abc'],
  ['overlapping appends in either order', [append('a', THROUGHOUT), append('b')], 'ba'],
  ['a slow read of an old list', [append('a'), read('', THROUGHOUT)], 'a'],
  ['a failed append that is absent', [append('a', failed), read('x', failed)], ''],
  ['an unknown append that is absent', [append('a', unknown)], ''],
  ['an unknown append that lands late', [append('a', unknown), append('b'), read('b')], 'ba'],
  [
    'a fork that goes its own way',
    [append('a'), fork(), append('b'), append('c', onSide)],
    'ab',
    'ac',
  ],
  ['an unknown fork that lands late', [fork(unknown), append('a')], 'a', 'a'],
  ['an unknown fork that is absent', [fork(unknown)], ''],
])('%s: no anomaly', (_, ...story) => {
  expect(namesOfAnomalies(...story)).toEqual([]);
});

test.each([
  ['lost append', [append('a'), append('b')], 'b'],
  ['failed append is stored', [append('a', failed)], 'a'],
  ['duplicate', [append('a')], 'aa'],
  ['duplicate', [append('a', unknown), append('b')], 'aba'],
  ['torn append', [append('ab', unknown)], 'a'],
  ['torn append', [append('ab'), append('c')], 'acb'],
  ['half an append is seen', [append('ab', THROUGHOUT), read('a')], 'ab'],
  ['value from nowhere', [append('a')], 'ax'],
  ['value from nowhere', [fork(), append('a', onSide), append('b')], 'b', 'ab'],
  ['read is not a prefix', [append('a'), append('b'), read('ba')], 'ab'],
  ['read is not a prefix', [append('a', unknown), read('a')], ''],
  ['lost fork', [fork()], ''],
  ['failed fork is stored', [append('a'), fork(failed), append('b', onSide)], 'a', 'b'],
  ["fork is not its parent's prefix", [append('a'), append('b'), fork()], 'ab', 'b'],
])('%s is flagged (%#)', (anomaly, ...story) => {
  expect(namesOfAnomalies(...story)).toEqual([anomaly]);
});

test.each([
  ['appends that have changed places', [append('a'), append('b')], 'ba'],
  ['a read that misses an acknowledged append', [append('a'), read('')], 'a'],
  ['a read that goes back', [append('a', THROUGHOUT), read('a'), read('')], 'a'],
  ['a read of what was sent later', [read('a'), append('a', unknown)], 'a'],
  ['a fork that misses an acknowledged append', [append('a'), append('b'), fork()], 'ab', 'a'],
])('%s: out of real-time order', (_, ...story) => {
  expect(namesOfAnomalies(...story)).toEqual(['out of real-time order']);
});
