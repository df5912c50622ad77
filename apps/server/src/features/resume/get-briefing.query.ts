import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import { branchNamed, checkpointNamed } from '#domain';
import { SessionLoader } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { Briefings } from './briefings.js';
import { ExtractiveSummaries } from './extractive-summaries.js';

export class GetBriefing extends SessionQuery<{ name: string }, Answer<'Briefing'>> {}

@QueryHandler(GetBriefing)
export class GetBriefingHandler implements IQueryHandler<GetBriefing> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly extractive: ExtractiveSummaries,
    private readonly briefings: Briefings,
  ) {}

  async execute({ input }: GetBriefing): Promise<Answer<'Briefing'>> {
    const session = await this.loader.load(input);
    const checkpoint = checkpointNamed(session, input.request.name);
    const branch = branchNamed(session, checkpoint.branch);
    const unmerged = await this.extractive.ofUnmerged(session, branch);
    return this.briefings.of(session, checkpoint, unmerged);
  }
}
