import { Controller } from '@nestjs/common';
import { ResumeQuery, type Answer } from '#contract';
import type { Streamed } from '#json';
import { LIST, READ_BRANCH } from '../../platform/access/authorization.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { Input, Route, SESSION } from '../../platform/http/route.js';
import { GetBriefing } from './get-briefing.query.js';
import { GetResume } from './get-resume.query.js';

@Controller()
export class ResumeController extends BusController {
  @Route('GET', 'v1/resume', {
    summary: 'Recent sessions whole and older ones as digests, within a budget',
    needs: LIST,
    query: ResumeQuery,
    answer: 'Resume',
  })
  resume(@Input() input: GetResume['input']): Promise<Streamed<Answer<'Resume'>>> {
    return this.queries.execute(new GetResume(input));
  }

  @Route('GET', `${SESSION}/checkpoints/:name/briefing`, {
    summary: 'What somebody needs to take up the work at a checkpoint',
    needs: READ_BRANCH,
    answer: 'Briefing',
  })
  briefing(@Input() input: GetBriefing['input']): Promise<Answer<'Briefing'>> {
    return this.queries.execute(new GetBriefing(input));
  }
}
