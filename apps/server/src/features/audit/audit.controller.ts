import { Controller, Query } from '@nestjs/common';
import type { Answer } from '#contract';
import { LIST } from '../../platform/access/authorization.js';
import { Listed, type ListReach } from '../../platform/access/reach.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { Route } from '../../platform/http/route.js';
import { AuditQuery } from './audit.dto.js';
import { GetAudit } from './audit.query.js';

@Controller('v1/audit')
export class AuditController extends BusController {
  @Route('GET', '', {
    summary: 'The events of all sessions, oldest first',
    needs: LIST,
    query: AuditQuery,
    answer: 'EventPage',
  })
  getAudit(@Listed() reach: ListReach, @Query() query: AuditQuery): Promise<Answer<'EventPage'>> {
    return this.queries.execute(new GetAudit(reach, query));
  }
}
