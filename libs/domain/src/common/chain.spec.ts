import { expect, test } from '@jest/globals';
import { linkTo, newestWhere } from './chain.js';

test('any ancestor among 100,000 is found in a few dozen steps', () => {
  let head;
  for (let count = 0; count < 100_000; count++) head = linkTo(head);
  for (let depth = 0; depth < 100_000; depth += 997) {
    let steps = 0;
    const found = newestWhere(head, (node) => ++steps && node.depth <= depth);
    expect(found.depth).toBe(depth);
    expect(steps).toBeLessThan(100);
  }
});
