import type { Pi } from './api.js';

/** The `customType` of an entry that only marks a position in pi's tree. The model does not see it. */
export const LEAF_MARKER = 'anabranch-leaf';

/** Appends a marker entry that records the current position in pi's message tree. pi writes nothing when that moves. */
export const markLeaf = (pi: Pi): void => pi.appendEntry(LEAF_MARKER);
