import { Controller, Param, Query } from '@nestjs/common';
import type { Answer } from '#api';
import type { SessionReach } from '#repository';
import { LIST, READ_BRANCH } from '../access/authorization.js';
import { Listed, Reached, type ListReach } from '../access/reach.js';
import { BusController } from '../engine/bus.js';
import { Route, SESSION } from '../http/route.js';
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
