import type { Pi } from './api.js';

/** The `customType` of an entry that only marks a place. The model is not shown it. */
export const LEAF_MARKER = 'anabranch-leaf';

/** pi writes nothing when it moves its leaf. The marker's parent tells the store, and a later pi, where it is. */
export const markLeaf = (pi: Pi): void => pi.appendEntry(LEAF_MARKER);
