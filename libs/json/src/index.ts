export { childrenOf, rootOf, type Child, type Span } from './children.js';
export { elementRanges, type ByteRange } from './element-ranges.js';
export {
  chunksOf,
  concatenated,
  isReady,
  later,
  LazyJson,
  lazyList,
  type List,
  type Streamed,
} from './lazy-json.js';
export { applyMergePatches } from './merge-patch.js';
export { parseOnDemand } from './parse-on-demand.js';
export { longestSurelyWithin, parsesToMoreThan } from './parsed-size.js';
export { arrayOf, objectOf, piecesOf, RawJson, withMembers } from './raw-json.js';
export {
  closingQuote,
  compact,
  eachMemberOf,
  elementsOf,
  hasMoreElementsThan,
  joined,
  membersOf,
  nestsDeeperThan,
} from './spans.js';
export { syntaxErrorIn } from './syntax.js';
