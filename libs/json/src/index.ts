export { elementRanges, type ByteRange } from './element-ranges.js';
export { applyMergePatches } from './merge-patch.js';
export { arrayOf, objectOf, piecesOf, RawJson, withMembers } from './raw-json.js';
export {
  compact,
  elementsOf,
  hasMoreContainersThan,
  hasMoreElementsThan,
  membersOf,
  nestsDeeperThan,
} from './spans.js';
