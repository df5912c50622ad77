import { EventBus, ofType, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { filter, firstValueFrom, merge, timer } from 'rxjs';
import type { Answer } from '#contract';
import { jobOf, jobWithId, needsWorker, type JobId } from '#domain';
import { SessionRepository } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { EventCommitted } from '../../platform/storage/events-committed.js';
import type { PageQuery } from '../../platform/http/common.dto.js';
import { pageByRevision } from '../../platform/http/paging.js';
import { JobPresenter } from './job-presenter.js';
import { JobWorker } from '../summaries/job-worker.js';

export class GetJob extends SessionQuery<{ id: JobId; waitSeconds: number }, Answer<'Job'>> {}
export class ListJobs extends SessionQuery<PageQuery, Answer<'JobPage'>> {}

/** Another process may be the one that ends the job, and its events do not reach this bus. */
const POLL_MS = 200;

@QueryHandler(GetJob)
export class GetJobHandler implements IQueryHandler<GetJob> {
  constructor(
    private readonly sessions: SessionRepository,
    private readonly presenter: JobPresenter,
    private readonly worker: JobWorker,
    private readonly bus: EventBus,
  ) {}

  async execute({ reach, input: { id, waitSeconds } }: GetJob): Promise<Answer<'Job'>> {
    const { key } = reach;
    const deadline = Date.now() + waitSeconds * 1000;
    const ownEvents = this.bus.pipe(
      ofType(EventCommitted),
      filter((committed) => committed.key === key && jobOf(committed.event) === id),
    );
    for (;;) {
      const session = await this.sessions.within(reach);
      const job = jobWithId(session, id);
      const left = deadline - Date.now();
      if (left <= 0 || !needsWorker(job.status) || this.worker.isStopped)
        return this.presenter.current(session, job);
      // With no server running, whoever waits for a job is the only one who can do it.
      this.worker.wake(key, id);
      await firstValueFrom(merge(ownEvents, timer(Math.min(left, POLL_MS))));
    }
  }
}

@QueryHandler(ListJobs)
export class ListJobsHandler implements IQueryHandler<ListJobs> {
  constructor(
    private readonly sessions: SessionRepository,
    private readonly presenter: JobPresenter,
  ) {}

  async execute({ reach, input }: ListJobs): Promise<Answer<'JobPage'>> {
    const session = await this.sessions.within(reach);
    const { items, next } = pageByRevision(
      session.jobs.values(),
      input,
      (job) => job.requested.revision,
      'newest first',
    );
    return {
      items: await Promise.all(items.map((job) => this.presenter.current(session, job))),
      next,
    };
  }
}
