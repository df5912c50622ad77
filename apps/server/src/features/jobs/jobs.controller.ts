import { Controller, Param, Query, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Answer } from '#contract';
import type { Caller } from '#domain';
import type { SessionReach } from '#session-store';
import { hasScope, READ_BRANCH, WRITE_BRANCH } from '../../platform/access/authorization.js';
import { msLeftFor, Reached } from '../../platform/access/reach.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { WhoAsks } from '../../platform/http/caller.js';
import { PageQuery } from '../../platform/http/common.dto.js';
import { Route, SESSION } from '../../platform/http/route.js';
import { CancelJob } from './jobs.commands.js';
import { JobQuery } from './jobs.dto.js';
import { GetJob, ListJobs } from './jobs.queries.js';

@Controller(SESSION)
export class JobsController extends BusController {
  @Route('GET', 'jobs', {
    summary: 'List jobs, newest first',
    needs: READ_BRANCH,
    query: PageQuery,
    answer: 'JobPage',
  })
  listJobs(@Reached() reach: SessionReach, @Query() query: PageQuery): Promise<Answer<'JobPage'>> {
    return this.queries.execute(new ListJobs(reach, query));
  }

  @Route('GET', 'jobs/:id', {
    summary: 'One job, or wait for it',
    needs: READ_BRANCH,
    query: JobQuery,
    answer: 'Job',
  })
  getJob(
    @Reached() reach: SessionReach,
    @Param('id') id: string,
    @Query() query: JobQuery,
    @Req() request: FastifyRequest,
  ): Promise<Answer<'Job'>> {
    const waitSeconds = Math.min(query.wait, msLeftFor(request) / 1000);
    return this.queries.execute(new GetJob(reach, { id, waitSeconds }));
  }

  @Route('POST', 'jobs/:id/cancel', {
    summary: 'Cancel a job that has not ended',
    needs: WRITE_BRANCH,
    answer: 'Job',
  })
  async cancelJob(
    @Param('key') key: string,
    @Param('id') id: string,
    @WhoAsks() caller: Caller,
    @Req() request: FastifyRequest,
  ): Promise<Answer<'Job'>> {
    const job = await this.commands.execute(new CancelJob(key, caller, id));
    return hasScope(request, 'read') ? job : { ...job, summary: null };
  }
}
