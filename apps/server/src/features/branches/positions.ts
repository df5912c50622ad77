import type { Answer } from '#contract';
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

type Rewind = Pick<Answer<'Restored'>, 'cancelledEffects' | 'claimedEffects' | 'completedEffects'>;

/** What a rewind has stopped, and what it has come too late for. */
export function rewindIn({ branch, cancelledEffects }: Outcome, mostCompleted = Infinity): Rewind {
  const { claimed, completed } = required(branch, 'branch').effects;
  const completedEffects = completed.takeLast(Math.min(mostCompleted, completed.size)).toArray();
  return { cancelledEffects, claimedEffects: claimed.toArray(), completedEffects };
}

/** For a write of messages. Some writers replace their last one all the time, so the list is bounded. */
export const anyRewindIn = (outcome: Outcome): Partial<Rewind> =>
  outcome.rewound ? rewindIn(outcome, 100) : {};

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
