// What is left of a session for a caller who may reach only one of its branches.

import { AUTOSAVE } from '../common/names.js';
import { outOfReach } from '../common/problem.js';
import { branchOf, jobOf, type SessionEvent } from '../events/session-event.js';
import type { Entry } from '../history/entry.js';
import { hasEverContained, type Checkpoint } from './branch.js';
import { detailsOf, entryWithId, type Session } from './session.js';

function isInScope({ branches }: Session, name: string, entry: Entry): boolean {
  const branch = branches.get(name);
  return branch !== undefined && hasEverContained(branch, entry);
}

/** The entry, unless the session is confined to a branch that has never held it. */
export function reachable(session: Session, entry: Entry): Entry {
  const { confinedTo } = session;
  if (confinedTo === undefined || isInScope(session, confinedTo, entry)) return entry;
  throw outOfReach(confinedTo);
}

const isCheckpointOf = (session: Session, name: string, { branch, entry }: Checkpoint): boolean =>
  branch === name && isInScope(session, name, entryWithId(session, entry));

/** For looking things up. That branch is the only one, and the active one. */
export function confine(session: Session, name: string | undefined): Session {
  if (name === undefined) return session;
  const branch = session.branches.get(name);
  const none = session.branches.clear();
  let checkpoints: Session['checkpoints'] | undefined;
  let jobs: Session['jobs'] | undefined;
  let effects: Session['effects'] | undefined;
  return {
    ...session,
    confinedTo: name,
    details: { ...detailsOf(session), activeBranch: name },
    branches: branch ? none.set(name, branch) : none,
    // Most requests look at none of these, and must not pay for how many there are.
    get checkpoints() {
      return (checkpoints ??= session.checkpoints.filter((one) =>
        isCheckpointOf(session, name, one),
      ));
    },
    get jobs() {
      return (jobs ??= session.jobs.filter((job) => job.branch === name));
    },
    get effects() {
      return (effects ??= session.effects.filter(({ owner }) => owner.branch === name));
    },
  };
}

/** Refuses a command whose events would touch another branch. Its refs were resolved in the confined session. */
export function checkStaysOnBranch(
  name: string,
  before: Session,
  events: readonly SessionEvent[],
): void {
  const mayUseName = (checkpoint: string): boolean => {
    const existing = before.checkpoints.get(checkpoint);
    const isOtherAutosave = checkpoint.startsWith(AUTOSAVE) && checkpoint !== AUTOSAVE + name;
    return !isOtherAutosave && (!existing || isCheckpointOf(before, name, existing));
  };
  const isAllowed = (event: SessionEvent): boolean => {
    if (event.type === 'SessionCreated') return true;
    // An append lands a merge that was waiting, which may archive its sources. Somebody else asked for that.
    if (branchOf(event) !== name) return event !== events[0] && before.jobs.has(jobOf(event) ?? '');
    if (event.type === 'CheckpointSaved')
      return event.data.automatic ?? mayUseName(event.data.name);
    return event.type !== 'BranchForked';
  };
  if (!events.every(isAllowed)) throw outOfReach(name);
}
