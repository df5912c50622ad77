export { applyMergePatches } from './merge-patch.js';
export { arrayOf, objectOf, piecesOf, RawJson, withMembers } from './raw-json.js';
export { compact, elementsOf, hasMoreElementsThan, membersOf, nestsDeeperThan } from './spans.js';
