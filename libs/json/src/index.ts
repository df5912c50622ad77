export { applyMergePatches } from './merge-patch.js';
export { objectOf, piecesOf, RawJson } from './raw-json.js';
export { compact, elementsOf, hasMoreElementsThan, membersOf, nestsDeeperThan } from './spans.js';
