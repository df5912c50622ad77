import { expect, test } from '@jest/globals';
import { checkCitations } from './citations.js';

test.each([
  ['It works [e2].', 'It works [e2].', []],
  ['It works [e9].', 'It works.', ['e9']],
  ['It works (e2, e9).', 'It works [e2].', ['e9']],
  ['It works [e2-e9] [e8].', 'It works [e2].', ['e9', 'e8']],
  ['It works [e2, e8, and e9] (see e7) [entry e6].', 'It works [e2].', ['e8', 'e9', 'e7', 'e6']],
  ['catch (e9) {}\n```\nrows[e9]\n```', 'catch (e9) {}\n```\nrows[e9]\n```', []],
  ['See `rows[e9]` and f(e9).', 'See `rows[e9]` and f(e9).', []],
])('%j becomes %j', (written, text, dropped) => {
  expect(checkCitations(written, (entry) => entry === 'e2')).toEqual({ text, dropped });
});
