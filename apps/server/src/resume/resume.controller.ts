import { Controller, Param, Query } from '@nestjs/common';
import type { Answer } from '#api';
import { BusController } from '../engine/bus.js';
import { Route, SESSION } from '../http/route.js';
import { ResumeQuery } from './resume.dto.js';
import { GetBriefing, GetResume } from './resume.queries.js';

@Controller()
export class ResumeController extends BusController {
  @Route('GET', 'v1/resume', {
    summary: 'Recent sessions whole and older ones as digests, within a budget',
    query: ResumeQuery,
    answer: 'Resume',
  })
  resume(@Query() query: ResumeQuery): Promise<Answer<'Resume'>> {
    return this.queries.execute(new GetResume(query));
  }

  @Route('GET', `${SESSION}/checkpoints/:name/briefing`, {
    summary: 'What somebody needs to take up the work at a checkpoint',
    answer: 'Briefing',
  })
  briefing(@Param('key') key: string, @Param('name') name: string): Promise<Answer<'Briefing'>> {
    return this.queries.execute(new GetBriefing(key, name));
  }
}
