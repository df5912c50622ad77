// Choices that follow from a seed. How real processes interleave does not.

import { createHash } from 'node:crypto';

const { ANABRANCH_TEST_SEED: seed = 1 } = process.env;

/** Each name has a sequence of its own, so that a test can be replayed without the others. */
export function chance(name) {
  let draws = 0;
  const below = (limit) =>
    createHash('sha256').update(`${seed} ${name} ${draws++}`).digest().readUInt32BE() % limit;
  return { below, pick: (items) => items[below(items.length)] };
}
