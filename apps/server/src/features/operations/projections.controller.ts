import { Controller, Query } from '@nestjs/common';
import { WaitQuery, type Answer } from '#contract';
import { MONITOR } from '../../platform/access/authorization.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { Route } from '../../platform/http/route.js';
import { GetProjections, RebuildProjections } from './projections.handlers.js';

@Controller('v1/projections')
export class ProjectionsController extends BusController {
  @Route('GET', '', {
    summary: 'How far the projections are behind the log',
    needs: MONITOR,
    query: WaitQuery,
    answer: 'Projections',
  })
  getProjections(@Query() { wait }: WaitQuery): Promise<Answer<'Projections'>> {
    return this.queries.execute(new GetProjections(wait));
  }

  @Route('POST', 'rebuild', {
    summary: 'Throw the projections away, to be built again from the log',
    needs: { scopes: ['admin'] },
    answer: 'Projections',
  })
  async rebuildProjections(): Promise<Answer<'Projections'>> {
    await this.commands.execute(new RebuildProjections());
    return this.queries.execute(new GetProjections(0));
  }
}
