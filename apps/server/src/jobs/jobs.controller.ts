import { Controller, Param, Query } from '@nestjs/common';
import type { Answer } from '#api';
import type { Caller } from '#domain';
import { BusController } from '../engine/bus.js';
import { WhoAsks } from '../http/caller.js';
import { PageQuery } from '../http/common.dto.js';
import { Route, SESSION } from '../http/route.js';
import { CancelJob } from './jobs.commands.js';
import { JobQuery } from './jobs.dto.js';
import { GetJob, ListJobs } from './jobs.queries.js';

@Controller(SESSION)
export class JobsController extends BusController {
  @Route('GET', 'jobs', { summary: 'List jobs, newest first', query: PageQuery, answer: 'JobPage' })
  listJobs(@Param('key') key: string, @Query() query: PageQuery): Promise<Answer<'JobPage'>> {
    return this.queries.execute(new ListJobs(key, query));
  }

  @Route('GET', 'jobs/:id', { summary: 'One job, or wait for it', query: JobQuery, answer: 'Job' })
  getJob(
    @Param('key') key: string,
    @Param('id') id: string,
    @Query() query: JobQuery,
  ): Promise<Answer<'Job'>> {
    return this.queries.execute(new GetJob(key, { id, waitSeconds: query.wait }));
  }

  @Route('POST', 'jobs/:id/cancel', { summary: 'Cancel a job that has not ended', answer: 'Job' })
  cancelJob(
    @Param('key') key: string,
    @Param('id') id: string,
    @WhoAsks() caller: Caller,
  ): Promise<Answer<'Job'>> {
    return this.commands.execute(new CancelJob(key, caller, id));
  }
}
