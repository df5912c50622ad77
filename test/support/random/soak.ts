import { randomInt } from 'node:crypto';

const { ANABRANCH_TEST_SOAK, ANABRANCH_TEST_SEED } = process.env;

export const IS_SOAK = ANABRANCH_TEST_SOAK === '1';

/** How often to do something: a few times in every run of the tests, and many more in a soak. */
export const times = (short, long) => (IS_SOAK ? long : short);

let seed;

/** A soak takes a fresh one, and prints it so that a failure can be run again. */
export function seedOfRun() {
  if (seed !== undefined) return seed;
  seed = Number(ANABRANCH_TEST_SEED || times(1, randomInt(2 ** 31)));
  if (IS_SOAK) process.stderr.write(`ANABRANCH_TEST_SEED=${seed}\n`);
  return seed;
}
