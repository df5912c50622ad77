export * from './aggregate/activity.js';
export * from './common/bodies.js';
export * from './common/chain.js';
export {
  decide,
  type Caller,
  type Change,
  type Decided,
  type Decision,
  type NewEvent,
} from './aggregate/change.js';
export { confine, reachable } from './aggregate/confinement.js';
export * from './history/context.js';
export {
  conversationBetween,
  entryBefore,
  isInConversation,
  lastShared,
} from './history/conversation.js';
export { unmergedBranches, unmergedEntries } from './merges/coverage.js';
export * from './sessions/data-rules.js';
export * from './workers/decisions.js';
export {
  fork,
  restore,
  switchBranch,
  updateBranch,
  type Arrival,
  type BranchUpdate,
  type Fork,
} from './branches/decisions.js';
export { deleteCheckpoint, saveCheckpoint, type NewCheckpoint } from './checkpoints/decisions.js';
export { requestCompaction, type CompactionRequest } from './compactions/decisions.js';
export * from './messages/earlier-bodies.js';
export * from './effects/decisions.js';
export * from './imports/decisions.js';
export { cancelJob, type NewText } from './jobs/decisions.js';
export type { NewSummary } from './merges/landing.js';
export { applyIdleRule, closeSession } from './policies/lifecycle.js';
export * from './merges/decisions.js';
export { appendMessages, type Append } from './messages/decisions.js';
export type { LineSettings, NewMessage, PromptPatches } from './messages/recording.js';
export {
  DEFAULT_FORMAT,
  deleteSession,
  putSession,
  type SessionSettings,
} from './sessions/decisions.js';
export * from './state/decisions.js';
export { stepToUndo, undo } from './branches/undo.js';
export { withUpkeep } from './policies/apply-policy.js';
export { checkpointOf, detailsAfter } from './sessions/evolve.js';
export { isUneditedSince, messagesAt, readableThrough } from './history/edits.js';
export { EFFECT_STATUSES, statusAt, type Effect, type EffectStatus } from './aggregate/effect.js';
export {
  commonAncestor,
  entriesBetween,
  isOwnLine,
  isShown,
  originalOf,
  sumOfTokens,
  tokensOf,
  withAllCovered,
  type Entry,
  type Message,
  type StateVersion,
} from './history/entry.js';
export * from './events/session-event.js';
export { underFencePolicy, type BranchTarget } from './aggregate/fences.js';
export * from './queries/graph.js';
export * from './aggregate/job.js';
export * from './common/limits.js';
export type { LineClaims, Remark } from './tool-logs/log-lines.js';
export * from './merges/merge-threads.js';
export { AUTOSAVE, checkName, checkSessionKey, isPrintable } from './common/names.js';
export { evolveCommit, firstOutcome, type Outcome } from './aggregate/receipts.js';
export * from './aggregate/policy.js';
export { followsWhatWasRead } from './queries/prefixes.js';
export * from './common/problem.js';
export * from './queries/provenance.js';
export * from './queries/reading.js';
export { resolveRef, type Resolved } from './aggregate/refs.js';
export * from './aggregate/session.js';
export * from './common/time.js';
export { CallQueue } from './history/call-queue.js';
export { lateResultsIn } from './history/exchanges.js';
export { listOpenCalls } from './history/tool-calls.js';
export { trim } from './queries/trimming.js';
