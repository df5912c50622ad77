// Jest runs some files a second time, on EventStoreDB and Redis. In such a file,
// these stand for `test` and `describe` where the stores make no difference, so that it runs only once.

import { describe, test } from '@jest/globals';

const leaveOut = Object.assign(() => undefined, {
  each: () => () => undefined,
  skip: () => undefined,
});

export const testOnce = globalThis.ON_FLEET_STORES ? leaveOut : test;

export const describeOnce = globalThis.ON_FLEET_STORES ? leaveOut : describe;
