import { Controller, Param, Query } from '@nestjs/common';
import type { Answer } from '#contract';
import type { SessionReach } from '#session-store';
import { LIST, READ_BRANCH } from '../../platform/access/authorization.js';
import { Listed, Reached, type ListReach } from '../../platform/access/reach.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { Route, SESSION } from '../../platform/http/route.js';
import { ResumeQuery } from './resume.dto.js';
import { GetBriefing, GetResume } from './resume.queries.js';

@Controller()
export class ResumeController extends BusController {
  @Route('GET', 'v1/resume', {
    summary: 'Recent sessions whole and older ones as digests, within a budget',
    needs: LIST,
    query: ResumeQuery,
    answer: 'Resume',
  })
  resume(@Listed() reach: ListReach, @Query() query: ResumeQuery): Promise<Answer<'Resume'>> {
    return this.queries.execute(new GetResume(reach, query));
  }

  @Route('GET', `${SESSION}/checkpoints/:name/briefing`, {
    summary: 'What somebody needs to take up the work at a checkpoint',
    needs: READ_BRANCH,
    answer: 'Briefing',
  })
  briefing(
    @Reached() reach: SessionReach,
    @Param('name') name: string,
  ): Promise<Answer<'Briefing'>> {
    return this.queries.execute(new GetBriefing(reach, name));
  }
}
