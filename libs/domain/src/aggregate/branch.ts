import type { List, OrderedSet } from 'immutable';
import type { BodyRef } from '../common/bodies.js';
import { isOnPath, newestWhere, type Link } from '../common/chain.js';
import { required } from '../common/problem.js';
import type { EffectId, EntryId, JobId, PinnedRef, Stamp } from '../events/common.js';
import type { Entry } from '../history/entry.js';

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

/** A branch's effects, of all its epochs, by what a rewind has to do or say about them. */
export interface OwnedEffects {
  readonly unclaimed: OrderedSet<EffectId>;
  readonly claimed: OrderedSet<EffectId>;
  readonly completed: List<EffectId>;
}

export interface Branch {
  readonly name: string;
  readonly title?: string;
  readonly archived: boolean;
  readonly forkedFrom?: PinnedRef;
  /** The branch that it was forked off, also by a ref that is no position of one. */
  readonly source?: string;
  /** The heads by which it came to hold entries that were written on other branches. */
  readonly arrivals: List<Entry>;
  readonly created: Stamp;
  readonly move: Move;
  /** Heads that a restore took the branch away from, oldest first. */
  readonly leftBehind: List<EntryId>;
  /** Those that would move it. */
  readonly unfinishedJobs: OrderedSet<JobId>;
  /** The last one that was asked for, however it went. */
  readonly lastCompaction?: JobId;
  readonly effects: OwnedEffects;
}

export interface Checkpoint {
  readonly name: string;
  readonly entry: EntryId;
  readonly branch: string;
  readonly notes: BodyRef | undefined;
  readonly stamp: Stamp;
}

/** Whether the entry is, or ever was, on the branch's path. */
export const hasEverContained = ({ name, arrivals }: Branch, entry: Entry): boolean =>
  entry.branch === name || arrivals.some((head) => isOnPath(entry, head));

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
