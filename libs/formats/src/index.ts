export { codecOf, FORMATS, isLog, OPAQUE, viewOf } from './codecs.js';
export { detectFormat, isApiMessage } from './detection.js';
export { isFields, type Fields } from './fields.js';
export { checkNesting, decodeUtf8, parseJson } from './json-input.js';
export { linesIn, type Damage } from './json-lines.js';
export type { ReadableFile } from './line-measures.js';
export { ClaudeCodeChain } from './logs/claude-code-chain.js';
export { asMainConversation, conversationIn } from './logs/claude-code-resuming.js';
export { kindOfLine } from './logs/lines.js';
export { convertedLines, LineChain, onOneLine } from './logs/rewriting.js';
export {
  briefingMarkdown,
  digestMarkdown,
  messageMarkdown,
  transcriptHeading,
} from './markdown.js';
export {
  readAnyway,
  readMessage,
  summaryMessages,
  type Occasion,
  type Reading,
} from './messages.js';
export { isProvider, PROVIDERS, renderFor, type Rendered } from './providers/render.js';
export { samePrompt } from './providers/prompts.js';
export { Repairs } from './providers/repairs.js';
export type { Provider } from './providers/tools.js';
export type { Source } from './providers/turns.js';
export { grantsGained, readState, stateChanges } from './state.js';
export { estimateText, readUsage } from './tokens.js';
export { requestOpening, withRequestState } from './transcript-file.js';
export { openTranscript, type Transcript, type TranscriptRecord } from './transcript.js';
export {
  excerpt,
  textOf,
  type CallPart,
  type MessageView,
  type Part,
  type ResultPart,
} from './view.js';
