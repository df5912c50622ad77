// ANABRANCH_TEST_SOAK=1 makes many more runs, from a fresh seed. ANABRANCH_TEST_SEED repeats those of a seed.

import { randomInt } from 'node:crypto';
import fc from 'fast-check';

const { ANABRANCH_TEST_SOAK, ANABRANCH_TEST_SEED } = process.env;

export const isSoak = ANABRANCH_TEST_SOAK === '1';

const seed = Number(ANABRANCH_TEST_SEED || (isSoak ? randomInt(2 ** 31) : 1));
if (isSoak) process.stderr.write(`ANABRANCH_TEST_SEED=${seed}\n`);

export const fuzz = (property, runs, runsInSoak) =>
  fc.assert(property, { seed, numRuns: isSoak ? runsInSoak : runs, includeErrorInReport: true });
