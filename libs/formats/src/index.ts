export { isFields, type Fields } from './fields.js';
export { checkNesting, decodeUtf8, parseJson } from './json-input.js';
export { briefingMarkdown, digestMarkdown } from './markdown.js';
export { factsOf, FORMATS, OPAQUE, summaryMessages, viewOf, type Occasion } from './messages.js';
export { readState, stateChanges } from './state.js';
export { estimateText, readUsage } from './tokens.js';
export {
  readTranscriptFile,
  requestFieldsOf,
  withRequestState,
  type TranscriptFile,
} from './transcript-file.js';
export {
  excerpt,
  textOf,
  type CallPart,
  type MessageView,
  type Part,
  type ResultPart,
} from './view.js';
