import { expect, test } from '@jest/globals';
import { textsBehindMarkers } from './erasures.js';

test.each([
  ['the key is k-1.', 'the key is [erased].', ['k-1']],
  ['k-1 and then k-1', '[erased] and then [erased]', ['k-1', 'k-1']],
  ['a k-1, b two words!', 'a [erased], b [erased]!', ['k-1', 'two words']],
  // The first marker could stand for "open" alone, which later lines must keep.
  ['open sesame open sesame', '[erased] [erased]', []],
  ['k-1k-2', '[erased][erased]', []],
  ['another line', 'the key is [erased].', []],
  ['it says [erased] and k-1', 'it says [erased] and [erased]', ['k-1']],
])('%s, stored as %s, has lost %j', (original, erased, texts) => {
  expect(textsBehindMarkers(original, erased)).toEqual(texts);
});
