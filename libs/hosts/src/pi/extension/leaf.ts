import type { Pi } from './api.js';

/** The `customType` of an entry that only marks a position in pi's tree. The model does not see it. */
export const LEAF_MARKER = 'anabranch-leaf';

/** Records the current leaf as the parent of a marker entry, since pi writes nothing when it moves its leaf. */
export const markLeaf = (pi: Pi): void => pi.appendEntry(LEAF_MARKER);
