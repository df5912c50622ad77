import type { Branch } from '../aggregate/branch.js';
import { emit, sessionInScope, type Change } from '../aggregate/change.js';
import { writableBranch, type BranchTarget } from '../aggregate/fences.js';
import type { CompactionJob } from '../aggregate/job.js';
import { resolveRef } from '../aggregate/refs.js';
import { branchNamed, jobWithId, type Session } from '../aggregate/session.js';
import type { Body } from '../common/bodies.js';
import { Problem, quote, required } from '../common/problem.js';
import type { OfJob } from '../events/jobs.js';
import type { EventData } from '../events/session-event.js';
import { compactedThrough } from '../history/context.js';
import { entryBefore, isInConversation } from '../history/conversation.js';
import {
  cutAtOrBefore,
  cutKeeping,
  cutsAnything,
  systemEntriesToKeep,
  defaultKeepTokens,
} from '../history/cut.js';
import { entryId, type Entry } from '../history/entry.js';
import type { NewMessage } from '../history/new-message.js';
import { tokensIfCompacted } from '../history/tokens.js';
import { NO_OPEN_CALLS, openCallsAfter } from '../history/tool-calls.js';
import {
  checkRoomForJob,
  failJob,
  ofJob,
  ofNewJob,
  writtenOf,
  type NewSummary,
} from '../jobs/decisions.js';

/** Messages from the caller that replace everything that is compacted, including system messages. */
export interface Replacement {
  readonly format: string;
  readonly replacement: readonly NewMessage[];
}

export interface CompactionRequest extends BranchTarget {
  readonly keepTokens?: number;
  readonly keepFrom?: string;
  readonly given?: NewSummary | Replacement;
  readonly instructions?: Body;
}

export function requestCompaction(start: Change, request: CompactionRequest): Change {
  const { given, instructions } = request;
  const branch = writableBranch(start.session, request);
  checkRoomForJob(branch);
  if (given && 'replacement' in given) checkPairing(given.replacement);

  const through = cutFor(sessionInScope(start), branch, request).id;
  const { change, job } = startCompaction(
    start,
    branch,
    { through, instructions: instructions && 0, needsModel: !given && start.instance.hasModel },
    instructions ? [instructions] : [],
  );
  if (given) return landCompaction(change, job, given);
  return isStillNeeded(change.session, job) ? change : completeUnchanged(change, job);
}

export function startCompaction(
  start: Change,
  { name }: Branch,
  fields: Omit<EventData['CompactionRequested'], keyof OfJob>,
  bodies: readonly Body[] = [],
): { change: Change; job: CompactionJob } {
  const data = { ...ofNewJob(start, name), ...fields };
  const change = emit(start, 'CompactionRequested', data, bodies);
  const job = jobWithId(change.session, data.job);
  return { change, job: required(job.kind === 'compaction' ? job : undefined, 'compaction') };
}

function cutFor(session: Session, branch: Branch, request: CompactionRequest): Entry {
  const { head } = branch.move;
  const { keepFrom, keepTokens, given } = request;
  // By default the newest messages are kept. A caller's own summary replaces them all, as the caller cannot know which stay.
  if (keepFrom === undefined)
    return cutKeeping(head, keepTokens ?? (given ? 0 : defaultKeepTokens(head)));

  const { entry } = resolveRef(session, keepFrom, branch);
  if (isInConversation(entry, head)) return cutAtOrBefore(head, entryBefore(entry) ?? entry);
  throw new Problem(
    'invalid_request',
    `"keepFrom" is ${entry.id}, which is not in the conversation on branch ${quote(branch.name)}. Take an id from its context.`,
  );
}

function checkPairing(messages: readonly NewMessage[]): void {
  let open = NO_OPEN_CALLS;
  const refuse = (what: string): Problem =>
    new Problem('invalid_request', `${what}. Give each tool call with its results, or neither.`);
  for (const [at, { facts }] of messages.entries()) {
    if (facts.results?.some((id) => !open.has(id)))
      throw refuse(`messages[${at}] answers no open call`);
    const lastSpeaker = messages[at - 1]?.facts.role;
    open = openCallsAfter({ openCalls: open, lastSpeaker }, facts, entryId(at));
  }
  const calls = messages.flatMap(({ facts }) => facts.calls ?? []);
  const results = messages.flatMap(({ facts }) =>
    [facts.results ?? [], facts.resultsByTool ?? []].flat(),
  );
  if (calls.length > results.length) throw refuse('"messages" has a call with no result');
}

const headOf = (session: Session, { branch }: CompactionJob): Entry =>
  branchNamed(session, branch).move.head;

/** False if there is nothing left to compact, as when another compaction has already covered the same entries. */
export function isStillNeeded(session: Session, job: CompactionJob): boolean {
  return cutsAnything(headOf(session, job), job.through);
}

export function completeUnchanged(change: Change, job: CompactionJob): Change {
  return emit(change, 'JobCompleted', { ...ofJob(job), covers: [] });
}

/** The messages that replace the history up to `through`: first a user message, and last the role that spoke last there. */
function summaryAfter(through: Entry, { messages }: NewSummary): NewMessage[] {
  const { opening, summary, closing } = messages;
  return through.path.lastSpeaker === 'assistant'
    ? [opening, summary]
    : [opening, summary, closing];
}

export function landCompaction(
  change: Change,
  job: CompactionJob,
  result: NewSummary | Replacement,
): Change {
  const { through } = job;
  const head = headOf(change.session, job);
  // A caller may replace the latest compaction's summary with a new text for the same messages.
  const rewrites =
    job.attempt === 0 && compactedThrough(head)?.path.shownMessages === through.path.shownMessages;
  if (!rewrites && !isStillNeeded(change.session, job)) return completeUnchanged(change, job);

  const summary = 'replacement' in result ? undefined : result;
  const messages = 'replacement' in result ? result.replacement : summaryAfter(through, result);
  const kept = summary ? systemEntriesToKeep(head, through) : [];
  const newFacts = messages.map(({ facts }) => facts);
  const tokens = tokensIfCompacted(head, { through, kept, messages: newFacts });
  if (job.automatic && tokens >= head.path.tokens) {
    const detail = `The summary would take the context from ${head.path.tokens} to ${tokens} tokens. Lower ANABRANCH_SUMMARY_TOKENS, or raise "compactAt".`;
    return failJob(change, job, { code: 'no_progress', detail }, summary?.report);
  }

  const bodies = summary ? [summary.text] : [];
  const data = {
    ...ofJob(job),
    before: head.id,
    entry: entryId(change.session.entries.size),
    through: through.id,
    kept: kept.map(({ id }) => id),
    format: result.format,
    messages: messages.map(({ facts, body }) => ({ ...facts, body: bodies.push(body) - 1 })),
    written: summary && writtenOf(summary),
  };
  return emit(change, 'BranchCompacted', data, bodies);
}
