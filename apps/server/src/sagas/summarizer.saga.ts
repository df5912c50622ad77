import { Injectable } from '@nestjs/common';
import { CommandBus, ofType, Saga, type ICommand, type IEvent } from '@nestjs/cqrs';
import { mergeMap, type Observable } from 'rxjs';
import { hasEnded, JOB_STATUS_AFTER, jobOf } from '#domain';
import { Catalog, dueJobs } from '#projections';
import { AbortJob, RunJob } from '../features/workers/run-job.command.js';
import { EventsCommitted, fromServer } from '../platform/cqrs/bus.js';
import { Sweeper } from '../platform/operations/sweeper.js';
import { Settings } from '../platform/settings/settings.js';

/** Maps job events to commands. It must not throw, because Nest would then deliver no more events to the saga. */
function commandsFor({ commit: { after, events } }: EventsCommitted): ICommand[] {
  return events.flatMap((event) => {
    const [job, status] = [jobOf(event), JOB_STATUS_AFTER[event.type]];
    if (job === undefined || status === undefined) return [];
    const input = fromServer(after.session.key, job);
    if (status === 'pending') return new RunJob(input);
    return hasEnded(status) ? new AbortJob(input) : [];
  });
}

/**
 * Sends `RunJob` when a merge, a compaction, a digest or a checkpoint's notes need a summary, and after an erasure. The
 * event bus loses events at a crash and does not reach other processes, so a server also sweeps the catalog for due jobs.
 */
@Injectable()
export class SummarizerSaga extends Sweeper {
  constructor(
    private readonly catalog: Catalog,
    private readonly commands: CommandBus,
    settings: Settings,
  ) {
    super('Looking for unfinished jobs', settings);
  }

  @Saga()
  readonly summaries = (events: Observable<IEvent>): Observable<ICommand> =>
    events.pipe(ofType(EventsCommitted), mergeMap(commandsFor));

  protected async sweep(): Promise<void> {
    const due = await this.catalog.query((view) => dueJobs(view, Date.now()), {
      maxWaitMs: Infinity,
    });
    for (const [key, job] of due) void this.commands.execute(new RunJob(fromServer(key, job)));
  }
}
