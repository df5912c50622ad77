import type { Answer } from '#api';
import {
  positionOf,
  required,
  revisionOf,
  type Outcome,
  type Resolved,
  type Session,
} from '#domain';

/** How every write to a branch answers. */
export function written({ last, branch }: Outcome): Answer<'BranchWritten'> {
  return { revision: last.revision, ...positionOf(required(branch, 'branch')) };
}

/** What a rewind has stopped, and what it has come too late for. */
export function rewindIn({
  branch,
  cancelledEffects,
}: Outcome): Pick<Answer<'Restored'>, 'cancelledEffects' | 'claimedEffects' | 'completedEffects'> {
  const { claimed, completed } = required(branch, 'branch').effects;
  return {
    cancelledEffects,
    claimedEffects: claimed.toArray(),
    completedEffects: completed.toArray(),
  };
}

export function upkeepIn({
  autosaved,
  branch,
  job,
}: Outcome): Pick<Answer<'Appended'>, 'autosaved' | 'compaction'> {
  const { lastCompaction = '', unfinishedJobs } = required(branch, 'branch');
  return {
    autosaved,
    compaction: job?.id ?? (unfinishedJobs.has(lastCompaction) ? lastCompaction : null),
  };
}

type ReadPosition = Pick<Answer<'Context'>, 'revision' | 'branch' | 'head' | 'version' | 'epoch'>;

export function readAt(session: Session, { entry, at }: Resolved): ReadPosition {
  const position = at
    ? positionOf(at.branch, at.move)
    : { branch: null, head: entry.id, version: null, epoch: null };
  return { revision: revisionOf(session), ...position };
}
