import fc from 'fast-check';
import { seedOfRun, times } from '../../support/random/soak.js';

export const fuzz = (property, runs, runsInSoak) =>
  fc.assert(property, {
    seed: seedOfRun(),
    numRuns: times(runs, runsInSoak),
    includeErrorInReport: true,
  });
