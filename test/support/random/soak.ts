import { randomInt } from 'node:crypto';

const { ANABRANCH_TEST_SOAK, ANABRANCH_TEST_SEED } = process.env;

export const IS_SOAK = ANABRANCH_TEST_SOAK === '1';

/** Returns `short` in a normal run of the tests, and `long` in `npm run soak`. */
export const times = (short, long) => (IS_SOAK ? long : short);

let seed;

/** Returns the run's seed. A soak chooses a new one, and prints it so that a failure can be reproduced. */
export function seedOfRun() {
  if (seed !== undefined) return seed;
  seed = Number(ANABRANCH_TEST_SEED || times(1, randomInt(2 ** 31)));
  if (IS_SOAK) process.stderr.write(`ANABRANCH_TEST_SEED=${seed}\n`);
  return seed;
}
