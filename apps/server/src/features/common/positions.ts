// The parts that the answers of several features share.

import type { Answer } from '#contract';
import {
  branchOfCommand,
  eventsOfType,
  positionOf,
  positionOfRef,
  revisionOf,
  type CommandResult,
  type EffectId,
  type RefPosition,
  type Resolved,
  type Session,
  type SessionEvent,
} from '#domain';

/** The session's revision, and the position of the command's branch just after the command. */
export function written(result: CommandResult): Answer<'BranchWritten'> {
  return { revision: revisionOf(result.session), ...positionOf(branchOfCommand(result)) };
}

export function readAt(session: Session, resolved: Resolved): RefPosition & { revision: number } {
  return { revision: revisionOf(session), ...positionOfRef(resolved) };
}

export function cancelledEffectsIn(result: CommandResult): readonly EffectId[] {
  const { name } = branchOfCommand(result);
  const cancellations = eventsOfType(result, 'EffectsCancelled');
  return cancellations.findLast(({ data }) => data.branch === name)?.data.effects ?? [];
}

type Rewind = Pick<Answer<'Restored'>, 'cancelledEffects' | 'claimedEffects' | 'completedEffects'>;

/** Lists the side effects, such as emails, that a rewind cancelled, and those it could not: the claimed and completed ones. */
export function rewindIn(result: CommandResult, mostCompleted = Infinity): Rewind {
  const { claimed, completed } = branchOfCommand(result).effects;
  return {
    cancelledEffects: cancelledEffectsIn(result),
    claimedEffects: [...claimed.values()],
    completedEffects: completed.last(mostCompleted),
  };
}

const rewinds = ({ type, data }: SessionEvent): boolean =>
  type === 'BranchRestored' ||
  (type === 'MessagesAppended' &&
    data.messages.some(({ resumes, replaces }) => resumes !== undefined && !replaces));

/** Lists the branch's side effects if an append or import rewound it. Only 100 completed ones, as some agents rewind often. */
export const anyRewindIn = (result: CommandResult): Partial<Rewind> =>
  result.events.some(rewinds) ? rewindIn(result, 100) : {};

export const autosavedIn = (result: CommandResult): string[] =>
  eventsOfType(result, 'CheckpointSaved').flatMap(({ data }) => (data.automatic ? data.name : []));

/** Lists what the session's policy triggered: autosaves, and a compaction that is new or still running. */
export function policyWorkIn(
  result: CommandResult,
): Pick<Answer<'Appended'>, 'autosaved' | 'compaction'> {
  const { lastCompaction = '', unfinishedJobs } = branchOfCommand(result);
  const isNew = eventsOfType(result, 'CompactionRequested').length > 0;
  return {
    autosaved: autosavedIn(result),
    compaction: isNew || unfinishedJobs.includes(lastCompaction) ? lastCompaction : null,
  };
}
