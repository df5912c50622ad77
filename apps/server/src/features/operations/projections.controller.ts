import { Controller, Query, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { WaitQuery, type Answer } from '#contract';
import { untilRevoked } from '../../platform/access/authentication.js';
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
  getProjections(
    @Query() { wait }: WaitQuery,
    @Req() http: FastifyRequest,
  ): Promise<Answer<'Projections'>> {
    return untilRevoked(http, () => this.queries.execute(new GetProjections(wait)));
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
