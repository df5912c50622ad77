import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer, BranchQuery } from '#contract';
import { branchNamed, lastShared, positionOf, resolveRef, revisionOf } from '#domain';
import { BodyReader, SessionLoader } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { revivedBetween } from './grants.js';

export class PlanRestore extends SessionQuery<
  BranchQuery & { ref: string },
  Answer<'RestorePlan'>
> {}

@QueryHandler(PlanRestore)
export class PlanRestoreHandler implements IQueryHandler<PlanRestore> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: PlanRestore): Promise<Answer<'RestorePlan'>> {
    const session = await this.loader.load(input);
    const branch = branchNamed(session, input.request.branch);
    const { entry } = resolveRef(session, input.request.ref, branch);
    const { head } = branch.move;
    const kept = lastShared(head, entry).path.shownMessages;
    const { unclaimed, claimed, completed } = branch.effects;
    return {
      revision: revisionOf(session),
      ...positionOf(branch),
      entry: entry.id,
      leaves: head.path.shownMessages - kept,
      brings: entry.path.shownMessages - kept,
      cancelledEffects: [...unclaimed.values()],
      claimedEffects: [...claimed.values()],
      completedEffects: [...completed],
      failedJobs: branch.unfinishedJobs,
      revivedGrants: await revivedBetween(this.bodies, session, head, entry),
    };
  }
}
