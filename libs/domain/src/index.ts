export * from './activity.js';
export * from './bodies.js';
export * from './chain.js';
export {
  decide,
  type Caller,
  type Change,
  type Decided,
  type Decision,
  type NewEvent,
} from './change.js';
export { confine, reachable } from './confinement.js';
export * from './context.js';
export { conversationBetween, entryBefore, isInConversation, lastShared } from './conversation.js';
export { unmergedBranches, unmergedEntries } from './coverage.js';
export * from './data-rules.js';
export * from './decisions/attempts.js';
export {
  fork,
  restore,
  switchBranch,
  updateBranch,
  type Arrival,
  type BranchUpdate,
  type Fork,
} from './decisions/branches.js';
export { deleteCheckpoint, saveCheckpoint, type NewCheckpoint } from './decisions/checkpoints.js';
export { requestCompaction, type CompactionRequest } from './decisions/compactions.js';
export * from './decisions/earlier-bodies.js';
export * from './decisions/effects.js';
export * from './decisions/imports.js';
export { cancelJob, type NewText } from './decisions/jobs.js';
export type { NewSummary } from './decisions/landing.js';
export { applyIdleRule, closeSession } from './decisions/lifecycle.js';
export * from './decisions/merges.js';
export { appendMessages, type Append } from './decisions/messages.js';
export type { LineSettings, NewMessage, PromptPatches } from './decisions/recording.js';
export {
  DEFAULT_FORMAT,
  deleteSession,
  putSession,
  type SessionSettings,
} from './decisions/sessions.js';
export * from './decisions/state.js';
export { stepToUndo, undo } from './decisions/undo.js';
export { withUpkeep } from './decisions/upkeep.js';
export { checkpointOf, detailsAfter } from './details.js';
export { isUneditedSince, messagesAt, readableThrough } from './edits.js';
export { EFFECT_STATUSES, statusAt, type Effect, type EffectStatus } from './effect.js';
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
} from './entry.js';
export * from './events.js';
export { underFencePolicy, type BranchTarget } from './fences.js';
export * from './graph.js';
export * from './job.js';
export * from './limits.js';
export type { LineClaims, Remark } from './log-lines.js';
export * from './merge-threads.js';
export { AUTOSAVE, checkName, checkSessionKey, isPrintable } from './names.js';
export { evolveCommit, firstOutcome, type Outcome } from './outcome.js';
export * from './policy.js';
export { followsWhatWasRead } from './prefixes.js';
export * from './problem.js';
export * from './provenance.js';
export * from './reading.js';
export { resolveRef, type Resolved } from './refs.js';
export * from './session.js';
export * from './time.js';
export { CallQueue } from './call-queue.js';
export { lateResultsIn } from './exchanges.js';
export { listOpenCalls } from './tool-calls.js';
export { trim } from './trimming.js';
