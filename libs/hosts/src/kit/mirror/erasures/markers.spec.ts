import { expect, test } from '@jest/globals';
import { textsBehindMarkers } from './markers.js';

test.each([
  ['the key is k-1.', 'the key is [erased].', [['k-1']]],
  ['k-1 and then k-1', '[erased] and then [erased]', [['k-1'], ['k-1']]],
  ['a k-1, b two words!', 'a [erased], b [erased]!', [['k-1'], ['two words']]],
  [
    'a:b:c',
    '[erased]:[erased]',
    [
      ['a', 'a:b'],
      ['b:c', 'c'],
    ],
  ],
  [
    'abc',
    '[erased][erased]',
    [
      ['a', 'ab'],
      ['bc', 'c'],
    ],
  ],
  ['x'.repeat(300), '[erased][erased]', [[], []]],
  ['a', '[erased][erased]', undefined],
  ['aba', 'ab[erased]ba', undefined],
  ['another line', 'the key is [erased].', undefined],
])('%s, stored as %s, may have lost %j', (original, erased, texts) => {
  expect(textsBehindMarkers(original, erased)).toEqual(texts);
});
