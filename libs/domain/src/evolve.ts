import { List, OrderedSet } from 'immutable';
import { activityAfter } from './aggregate/activity.js';
import { appendedEntries } from './messages/evolve.js';
import { isOnPath, linkTo } from './common/chain.js';
import { checkpointOf, detailsAfter, stampOf } from './sessions/evolve.js';
import { NO_EFFECTS } from './aggregate/effect.js';
import { entryId, newEntry, type Entry } from './history/entry.js';
import { compactionEntry, mergedEntries, stateEntry } from './merges/evolve.js';
import type { SessionEvent, Stamp } from './events/session-event.js';
import { evolveEffect, isEffectEvent } from './effects/evolve.js';
import { evolveJob } from './jobs/evolve.js';
import { withIdsOf } from './history/message-ids.js';
import { MAIN } from './common/names.js';
import {
  branchNamed,
  emptySession,
  entryWithId,
  hasHeld,
  moveAt,
  movedTo,
  sessionWith,
  type Branch,
  type Checkpoint,
  type Move,
  type Session,
} from './aggregate/session.js';

export function evolve(previous: Session, event: SessionEvent): Session {
  const stamp = stampOf(event);
  const activity = activityAfter(previous.activity, event);
  const session = sessionWith(previous, { last: stamp, activity });

  if (isEffectEvent(event)) return evolveEffect(session, event, stamp);
  switch (event.type) {
    case 'SessionCreated': {
      const id = entryId(0);
      const root = newEntry(undefined, { id, kind: 'root', branch: MAIN, stamp, messages: [] });
      const details = detailsAfter(undefined, event);
      return withBranch(
        { ...session, details, entries: List([root]) },
        newBranch(MAIN, root, stamp),
      );
    }
    case 'SessionUpdated':
    case 'BranchSwitched':
    case 'TranscriptImported':
      return { ...session, details: detailsAfter(session.details, event) };
    case 'SessionClosed':
      return session;
    case 'SessionDeleted':
      return {
        ...emptySession(session.key),
        last: stamp,
        deletions: [...event.data.earlier, stamp],
      };
    case 'MessagesAppended': {
      const { branch, rewinds } = event.data;
      return grow(
        session,
        branch,
        rewinds ? 'rewind' : 'append',
        appendedEntries(session, event, stamp),
      );
    }
    case 'StateChanged':
      return grow(session, event.data.branch, 'state', [stateEntry(session, event, stamp)]);
    case 'CheckpointSaved':
      return withCheckpoint(session, checkpointOf(event));
    case 'CheckpointDescribed':
      return evolveJob(withCheckpoint(session, checkpointOf(event)), event, stamp);
    case 'CheckpointDeleted':
      return { ...session, checkpoints: session.checkpoints.delete(event.data.name) };
    case 'BranchForked': {
      const { branch, from, title, source = from.branch } = event.data;
      const head = entryWithId(session, from.entry);
      return withBranch(session, {
        ...newBranch(branch, head, stamp, 'fork'),
        title,
        forkedFrom: from,
        source,
      });
    }
    case 'BranchRestored': {
      const branch = branchNamed(session, event.data.branch);
      const head = entryWithId(session, event.data.entry);
      const kind = 'ref' in event.data ? 'restore' : 'replace';
      const leaves = kind === 'restore' && !isOnPath(branch.move.head, head);
      const move = newMove(branch.move, kind, head, stamp, stamp.revision);
      const { undidTo } = event.data;
      return withBranch(session, {
        ...branch,
        move: undidTo === undefined ? move : { ...move, undidTo: moveAt(branch, undidTo) },
        arrivals: hasHeld(branch, head) ? branch.arrivals : branch.arrivals.push(head),
        leftBehind: leaves ? branch.leftBehind.push(branch.move.head.id) : branch.leftBehind,
      });
    }
    case 'BranchUpdated': {
      const branch = branchNamed(session, event.data.branch);
      const { title = branch.title, archived = branch.archived } = event.data;
      return withBranch(session, { ...branch, title: title ?? undefined, archived });
    }
    case 'BranchMerged': {
      const grown = grow(session, event.data.branch, 'merge', mergedEntries(session, event, stamp));
      return evolveJob(grown, event, stamp);
    }
    case 'BranchCompacted':
    case 'CompactionKept': {
      const entry = compactionEntry(session, event, stamp);
      const grown = grow(session, event.data.branch, 'compaction', [entry]);
      return event.type === 'CompactionKept' ? grown : evolveJob(grown, event, stamp);
    }
    default:
      return evolveJob(session, event, stamp);
  }
}

function withBranch(session: Session, branch: Branch): Session {
  return sessionWith(session, { branches: session.branches.set(branch.name, branch) });
}

function withCheckpoint(session: Session, checkpoint: Checkpoint): Session {
  return { ...session, checkpoints: session.checkpoints.set(checkpoint.name, checkpoint) };
}

function newMove(
  previous: Move | undefined,
  kind: Move['kind'],
  head: Entry,
  stamp: Stamp,
  epoch: number,
): Move {
  const { parent, jump, depth } = linkTo(previous);
  return { kind, head, stamp, epoch, parent, jump, depth };
}

function newBranch(name: string, head: Entry, stamp: Stamp, kind: Move['kind'] = 'create'): Branch {
  return {
    name,
    title: undefined,
    archived: false,
    forkedFrom: undefined,
    source: undefined,
    arrivals: List([head]),
    created: stamp,
    move: newMove(undefined, kind, head, stamp, stamp.revision),
    leftBehind: List(),
    unfinishedJobs: OrderedSet(),
    lastCompaction: undefined,
    effects: NO_EFFECTS,
  };
}

function grow(
  session: Session,
  name: string,
  kind: Move['kind'],
  added: readonly Entry[],
): Session {
  const head = added.at(-1);
  if (!head) return session;
  const entries = added.length === 1 ? session.entries.push(head) : session.entries.concat(added);
  const entriesByMessageId = withIdsOf(session.entriesByMessageId, added);
  const branch = branchNamed(session, name);
  const epoch = kind === 'rewind' ? head.stamp.revision : branch.move.epoch;
  const move = newMove(branch.move, kind, head, head.stamp, epoch);
  const branches = session.branches.set(name, movedTo(branch, move));
  return sessionWith(session, { entries, entriesByMessageId, branches });
}
