// What is left of a session for a caller who may reach only one of its branches.

import { isOnPath } from './chain.js';
import type { Entry } from './entry.js';
import { branchOf, jobOf, type EntryId, type SessionEvent } from './events.js';
import { outOfReach } from './problem.js';
import {
  detailsOf,
  entryWithId,
  moveAt,
  type Branch,
  type Checkpoint,
  type Move,
  type Session,
} from './session.js';

/** Whether the entry is, or ever was, on the branch's path. Within an epoch a path only grows. */
export function hasHeld(branch: Branch | undefined, entry: Entry): boolean {
  for (
    let move: Move | undefined = branch?.move;
    branch && move;
    move = moveAt(branch, move.epoch - 1)
  ) {
    if (isOnPath(entry, move.head)) return true;
  }
  return false;
}

/** The entry, unless the session is confined to a branch that has never held it. */
export function reachable({ confinedTo, branches }: Session, entry: Entry): Entry {
  if (confinedTo === undefined || hasHeld(branches.get(confinedTo), entry)) return entry;
  throw outOfReach(confinedTo);
}

const isCheckpointOf = (session: Session, name: string, { branch, entry }: Checkpoint): boolean =>
  branch === name && hasHeld(session.branches.get(name), entryWithId(session, entry));

/** For reading. That branch is the only one, and the active one. */
export function confine(session: Session, name: string | undefined): Session {
  if (name === undefined) return session;
  return {
    ...session,
    confinedTo: name,
    details: { ...detailsOf(session), activeBranch: name },
    branches: session.branches.filter((branch) => branch.name === name),
    checkpoints: session.checkpoints.filter((one) => isCheckpointOf(session, name, one)),
    jobs: session.jobs.filter(({ branch }) => branch === name),
    effects: session.effects.filter(({ owner }) => owner.branch === name),
  };
}

/** Refuses a command whose events would touch another branch, or bring in what only another holds. */
export function checkStaysOn(name: string, before: Session, events: readonly SessionEvent[]): void {
  const holds = (entry: EntryId): boolean =>
    hasHeld(before.branches.get(name), entryWithId(before, entry));
  const mayReplace = (checkpoint: string): boolean => {
    const existing = before.checkpoints.get(checkpoint);
    return !existing || isCheckpointOf(before, name, existing);
  };
  const stays = (event: SessionEvent): boolean => {
    if (event.type === 'SessionCreated') return true;
    if (event.type === 'CheckpointDeleted') return mayReplace(event.data.name);
    // An append lands a merge that was waiting, which may archive its sources. Somebody else asked for that.
    if (event.type === 'EffectsCancelled' && event.data.cause === 'archived') return true;
    if (branchOf(event) !== name) return event !== events[0] && before.jobs.has(jobOf(event) ?? '');
    switch (event.type) {
      case 'BranchRestored':
        return holds(event.data.entry);
      case 'MergeRequested':
        return event.data.sources.every(
          ({ entry, branch = name }) => branch === name && holds(entry),
        );
      case 'CheckpointSaved':
        return event.data.automatic ?? (holds(event.data.entry) && mayReplace(event.data.name));
      case 'BranchForked':
        return false;
      default:
        return true;
    }
  };
  if (!events.every(stays)) throw outOfReach(name);
}
