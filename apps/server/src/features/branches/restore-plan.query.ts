import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import { branchNamed, lastShared, positionOf, resolveRef, revisionOf } from '#domain';
import { SessionHandler, SessionQuery } from '../../platform/cqrs/bus.js';
import { revivedBetween } from './grants.js';

export class PlanRestore extends SessionQuery<
  { ref: string; branch: string | undefined },
  Answer<'RestorePlan'>
> {}

@QueryHandler(PlanRestore)
export class PlanRestoreHandler extends SessionHandler implements IQueryHandler<PlanRestore> {
  async execute({ reach, input }: PlanRestore): Promise<Answer<'RestorePlan'>> {
    const session = await this.sessions.within(reach);
    const branch = branchNamed(session, input.branch);
    const { entry } = resolveRef(session, input.ref, branch);
    const { head } = branch.move;
    const kept = lastShared(head, entry).path.shownMessages;
    const { unclaimed, claimed, completed } = branch.effects;
    return {
      revision: revisionOf(session),
      ...positionOf(branch),
      entry: entry.id,
      leaves: head.path.shownMessages - kept,
      brings: entry.path.shownMessages - kept,
      cancelledEffects: unclaimed.toArray(),
      claimedEffects: claimed.toArray(),
      completedEffects: completed.toArray(),
      failedJobs: branch.unfinishedJobs.toArray(),
      revivedGrants: await revivedBetween(this.sessions, session, head, entry),
    };
  }
}
