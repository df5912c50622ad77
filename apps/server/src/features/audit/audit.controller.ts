import { Controller } from '@nestjs/common';
import { AuditQuery } from '#contract';
import { LIST } from '../../platform/access/authorization.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { Input, Route } from '../../platform/http/route.js';
import { GetAudit, type AuditPage } from './audit.query.js';

@Controller('v1/audit')
export class AuditController extends BusController {
  @Route('GET', '', {
    summary: 'The events of all sessions, oldest first',
    needs: LIST,
    query: AuditQuery,
    answer: 'EventPage',
  })
  getAudit(@Input() input: GetAudit['input']): Promise<AuditPage> {
    return this.queries.execute(new GetAudit(input));
  }
}
