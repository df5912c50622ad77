import { List, Map, OrderedSet } from 'immutable';
import type { Activity } from './activity.js';
import type { BodyRef } from '../common/bodies.js';
import { isOnPath, newestWhere, type Link } from '../common/chain.js';
import type { Effect, OwnedEffects } from './effect.js';
import type { Entry } from '../history/entry.js';
import type {
  EffectId,
  EntryId,
  JobId,
  Labels,
  LogDescription,
  PinnedRef,
  Policy,
  Stamp,
} from '../events/session-event.js';
import type { Job } from './job.js';
import type { MessageIds } from '../history/message-ids.js';
import { looksLikeEntryId } from '../common/names.js';
import type { Receipt } from './receipts.js';
import { outOfReach, Problem, quote, required } from '../common/problem.js';

/** One position of a branch's head. Its `parent` is the position before. */
export interface Move extends Link<Move> {
  readonly kind:
    | 'create'
    | 'fork'
    | 'append'
    | 'state'
    | 'merge'
    | 'compaction'
    | 'restore'
    | 'replace'
    | 'rewind';
  readonly head: Entry;
  /** Its revision is the branch's version. */
  readonly stamp: Stamp;
  readonly epoch: number;
  /** Set on an undo: the earlier position that it went back to. */
  readonly undidTo?: Move;
}

export interface Branch {
  readonly name: string;
  readonly title: string | undefined;
  readonly archived: boolean;
  readonly forkedFrom: PinnedRef | undefined;
  /** The branch that it was forked off, also by a ref that is no position of one. */
  readonly source: string | undefined;
  /** The heads by which it came to hold entries that were written on other branches. */
  readonly arrivals: List<Entry>;
  readonly created: Stamp;
  readonly move: Move;
  /** Heads that a restore took the branch away from, oldest first. */
  readonly leftBehind: List<EntryId>;
  /** Those that would move it. */
  readonly unfinishedJobs: OrderedSet<JobId>;
  /** The last one that was asked for, however it went. */
  readonly lastCompaction: JobId | undefined;
  readonly effects: OwnedEffects;
}

export interface Checkpoint {
  readonly name: string;
  readonly entry: EntryId;
  readonly branch: string;
  readonly notes: BodyRef | undefined;
  readonly stamp: Stamp;
}

export interface SessionDetails {
  readonly format: string;
  readonly title: string | undefined;
  readonly labels: Labels;
  /** Its own rules, where they are not the server's. */
  readonly policy: Partial<Policy>;
  readonly dataRules?: readonly string[];
  readonly activeBranch: string;
  /** The branch that was active before the last switch. */
  readonly previousBranch?: string;
  readonly created: Stamp;
  /** What the file that was last imported to the main branch said about itself. */
  readonly log?: LogDescription;
}

/** The aggregate: the skeleton of one key's stream. Immutable, so a reader's copy never changes. */
export interface Session {
  readonly key: string;
  /** The last event, if the key has ever been used. */
  readonly last: Stamp | undefined;
  /** Absent before the session is created and after it is deleted. */
  readonly details: SessionDetails | undefined;
  readonly activity: Activity | undefined;
  /** The last digest that was asked for, and the last that has been written. */
  readonly digests: { readonly requested?: JobId; readonly written?: JobId };
  readonly deletions: readonly Stamp[];
  readonly entries: List<Entry>;
  readonly entriesByMessageId: MessageIds;
  readonly branches: Map<string, Branch>;
  readonly checkpoints: Map<string, Checkpoint>;
  readonly jobs: Map<JobId, Job>;
  readonly effects: Map<EffectId, Effect>;
  readonly receipts: Map<string, Receipt>;
  /** Only on a reader's copy that has been cut down to this branch. */
  readonly confinedTo?: string;
}

export function emptySession(key: string): Session {
  return {
    key,
    last: undefined,
    details: undefined,
    activity: undefined,
    digests: {},
    deletions: [],
    entries: List(),
    entriesByMessageId: Map(),
    branches: Map(),
    checkpoints: Map(),
    jobs: Map(),
    effects: Map(),
    receipts: Map(),
  };
}

/**
 * As `{ ...session, ...changes }`. V8 gives each copy of a spread copy a layout of its own, and is
 * then many times slower, which shows in what every event of a long session passes through.
 */
export const sessionWith = (
  session: Session,
  {
    last = session.last,
    activity = session.activity,
    entries = session.entries,
    entriesByMessageId = session.entriesByMessageId,
    branches = session.branches,
    receipts = session.receipts,
  }: Partial<
    Pick<Session, 'last' | 'activity' | 'entries' | 'entriesByMessageId' | 'branches' | 'receipts'>
  >,
): Session => ({
  key: session.key,
  last,
  details: session.details,
  activity,
  digests: session.digests,
  deletions: session.deletions,
  entries,
  entriesByMessageId,
  branches,
  checkpoints: session.checkpoints,
  jobs: session.jobs,
  effects: session.effects,
  receipts,
  confinedTo: session.confinedTo,
});

/** As `{ ...branch, move }`, for the same reason. */
export const movedTo = (branch: Branch, move: Move): Branch => ({
  name: branch.name,
  title: branch.title,
  archived: branch.archived,
  forkedFrom: branch.forkedFrom,
  source: branch.source,
  arrivals: branch.arrivals,
  created: branch.created,
  move,
  leftBehind: branch.leftBehind,
  unfinishedJobs: branch.unfinishedJobs,
  lastCompaction: branch.lastCompaction,
  effects: branch.effects,
});

/** Whether the entry is, or ever was, on the branch's path. */
export const hasHeld = ({ name, arrivals }: Branch, entry: Entry): boolean =>
  entry.branch === name || arrivals.some((head) => isOnPath(entry, head));

export const revisionOf = (session: Session): number => session.last?.revision ?? -1;

export function sessionNotFound(key: string): Problem {
  return new Problem(
    'session_not_found',
    `There is no session ${quote(key)}. Check the key, or create the session by appending to it.`,
  );
}

export function detailsOf(session: Session): SessionDetails {
  if (!session.details) throw sessionNotFound(session.key);
  return session.details;
}

/** A confined reader is not told whether what it cannot see exists. */
export function absent({ confinedTo }: Session, problem: Problem): Problem {
  return confinedTo === undefined ? problem : outOfReach(confinedTo);
}

/** The named branch, or the active one. */
export function branchNamed(session: Session, name?: string): Branch {
  const { activeBranch } = detailsOf(session);
  const wanted = name ?? activeBranch;
  const branch = session.branches.get(wanted);
  if (branch) return branch;
  const hint = session.checkpoints.has(wanted)
    ? 'That is a checkpoint: fork from it, or restore to it.'
    : "List the session's branches, or fork one by that name.";
  throw absent(
    session,
    new Problem('ref_not_found', `There is no branch ${quote(wanted)}. ${hint}`),
  );
}

export function checkpointNamed(session: Session, name: string): Checkpoint {
  detailsOf(session);
  const checkpoint = session.checkpoints.get(name);
  if (checkpoint) return checkpoint;
  const detail = `There is no checkpoint ${quote(name)}. List the session's checkpoints.`;
  throw absent(session, new Problem('ref_not_found', detail));
}

export function jobWithId(session: Session, id: JobId): Job {
  detailsOf(session);
  const job = session.jobs.get(id);
  if (job) return job;
  const detail = `There is no job ${quote(id)}. List the session's jobs.`;
  throw absent(session, new Problem('job_not_found', detail));
}

export function effectWithId(session: Session, id: EffectId): Effect {
  detailsOf(session);
  const effect = session.effects.get(id);
  if (effect) return effect;
  const detail = `There is no effect ${quote(id)}. List the session's effects.`;
  throw absent(session, new Problem('effect_not_found', detail));
}

/** The job that wrote the latest compaction on a path. */
export const jobThatCompacted = ({ jobs }: Session, { path }: Entry): Job | undefined =>
  jobs.get(path.compacted?.compaction?.job ?? '');

export function entryWithId(session: Session, id: EntryId): Entry {
  detailsOf(session);
  const entry = looksLikeEntryId(id) ? session.entries.get(Number(id.slice(1))) : undefined;
  if (entry?.id === id) return entry;
  throw new Problem(
    'ref_not_found',
    `There is no entry ${quote(id)}. The session's entries are e0 to e${session.entries.size - 1}.`,
  );
}

/** Where the branch stood once the event at `revision` had happened. */
export function moveAt(branch: Branch, revision: number): Move | undefined {
  return newestWhere(branch.move, ({ stamp }) => stamp.revision <= revision);
}

/** The move that created or last rewound the branch. */
export function epochMove(branch: Branch): Move {
  return required(moveAt(branch, branch.move.epoch), 'epoch');
}

export interface Position {
  readonly branch: string;
  readonly head: EntryId;
  readonly version: number;
  readonly epoch: number;
}

export function positionOf(branch: Branch, move: Move = branch.move): Position {
  return {
    branch: branch.name,
    head: move.head.id,
    version: move.stamp.revision,
    epoch: move.epoch,
  };
}
