import { Controller, Query } from '@nestjs/common';
import type { Answer } from '#api';
import { BusController } from '../engine/bus.js';
import { LogQuery } from '../history/history.dto.js';
import { Route } from '../http/route.js';
import { GetAudit } from './audit.query.js';

@Controller('v1/audit')
export class AuditController extends BusController {
  @Route('GET', '', {
    summary: 'The events of all sessions, oldest first',
    query: LogQuery,
    answer: 'EventPage',
  })
  getAudit(@Query() query: LogQuery): Promise<Answer<'EventPage'>> {
    return this.queries.execute(new GetAudit(query));
  }
}
