// In a new checkout Jest knows no durations, and starts with the largest files. The longest tests are in
// small files, so a run would end with one of them on one core. This order starts them first.

import Sequencer from '@jest/test-sequencer';

const LONG_FIRST = [
  /hosts\/openclaw\//,
  /hosts\/.*\/suite\.spec/,
  /test\/.*\/(model|crowd|windows|simulation|steps|limits|list-append)\.spec/,
  /test\/(hosts|faults|process|console)\//,
  /test\/(api|compat|agents)\//,
];

function rankOf({ path }) {
  const rank = LONG_FIRST.findIndex((pattern) => pattern.test(path));
  return rank < 0 ? LONG_FIRST.length : rank;
}

export default class LongFirstSequencer extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((a, b) => rankOf(a) - rankOf(b));
  }
}
