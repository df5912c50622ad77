import { Controller, Query } from '@nestjs/common';
import type { Answer } from '#contract';
import { LIST } from '../../platform/access/authorization.js';
import { Listed, type ListReach } from '../../platform/access/reach.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { Route } from '../../platform/http/route.js';
import { ListAllCheckpoints } from './all-checkpoints.query.js';
import { AllCheckpointsQuery } from './checkpoints.dto.js';

@Controller('v1/checkpoints')
export class AllCheckpointsController extends BusController {
  @Route('GET', '', {
    summary: 'List the checkpoints of all sessions, by key and name',
    needs: LIST,
    query: AllCheckpointsQuery,
    answer: 'SessionCheckpointPage',
  })
  listAllCheckpoints(
    @Listed() reach: ListReach,
    @Query() query: AllCheckpointsQuery,
  ): Promise<Answer<'SessionCheckpointPage'>> {
    return this.queries.execute(new ListAllCheckpoints(reach, query));
  }
}
