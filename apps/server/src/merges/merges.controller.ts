import { Body, Controller, Param, Query } from '@nestjs/common';
import type { Answer } from '#api';
import type { Caller } from '#domain';
import { BusController } from '../engine/bus.js';
import { WhoAsks } from '../http/caller.js';
import { PageQuery } from '../http/common.dto.js';
import { Route, SESSION } from '../http/route.js';
import { CancelJob, Merge } from './merges.commands.js';
import { JobQuery, MergeDto } from './merges.dto.js';
import { GetJob, ListJobs } from './merges.queries.js';

@Controller(SESSION)
export class MergesController extends BusController {
  @Route('POST', 'merges', { summary: 'Merge refs into a branch', body: MergeDto, answer: 'Job' })
  merge(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: MergeDto,
  ): Promise<Answer<'Job'>> {
    return this.commands.execute(new Merge(key, caller, body));
  }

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
