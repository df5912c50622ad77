import {
  Injectable,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
} from '@nestjs/common';
import { CommandBus, ofType, Saga, type ICommand, type IEvent } from '@nestjs/cqrs';
import { mergeMap, type Observable } from 'rxjs';
import { hasEnded, JOB_STATUS_AFTER, jobOf } from '#domain';
import { Catalog, dueJobs } from '#projections';
import { EventCommitted } from '../platform/storage/events-committed.js';
import { Periodic } from '../platform/operations/periodic.js';
import { Settings } from '../platform/settings/settings.js';
import { JobWorker } from '../features/summaries/job-worker.js';
import { AbandonJob, RunJob } from '../features/jobs/jobs.commands.js';

/** Must not throw: Nest would deliver no later event to the saga. */
function commandsFor({ key, event }: EventCommitted): ICommand[] {
  const job = jobOf(event);
  const status = JOB_STATUS_AFTER[event.type];
  if (job === undefined || status === undefined) return [];
  if (status === 'pending') return [new RunJob(key, job)];
  return hasEnded(status) ? [new AbandonJob(key, job)] : [];
}

/**
 * Gets a job to a worker. The event bus is quick, but forgets at a crash and does not
 * reach other processes, so a sweep of the log finds whatever it missed.
 */
@Injectable()
export class JobSaga implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly sweep = new Periodic('Looking for unfinished jobs', async () => {
    for (const [key, job] of await this.catalog.query((view) => dueJobs(view, Date.now()))) {
      await this.commands.execute(new RunJob(key, job));
    }
  });

  constructor(
    private readonly catalog: Catalog,
    private readonly commands: CommandBus,
    private readonly worker: JobWorker,
    private readonly settings: Settings,
  ) {}

  @Saga()
  readonly jobs = (events: Observable<IEvent>): Observable<ICommand> =>
    events.pipe(ofType(EventCommitted), mergeMap(commandsFor));

  onApplicationBootstrap(): void {
    if (this.settings.isServer) this.sweep.start();
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.sweep.stop();
    await this.worker.stop();
  }
}
