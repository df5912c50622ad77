import { CommandBus, CommandHandler, type Command, type ICommandHandler } from '@nestjs/cqrs';
import {
  eventsOfType,
  hasEnded,
  jobWithId,
  Problem,
  type Attempt,
  type CommandResult,
  type JobId,
  type Progress,
  type Session,
} from '#domain';
import { SessionLoader } from '#session-store';
import { SummaryFailure, type Run } from '#summarizer';
import { fromServer, SessionCommand } from '../../platform/cqrs/bus.js';
import { logFailure } from '../../platform/operations/logger.js';
import { Settings } from '../../platform/settings/settings.js';
import { JobQueue } from './job-queue.js';
import { storedReport } from './stored-summary.js';
import { SummaryWriter } from './summary-writer.js';
import {
  ClaimJob,
  ReleaseJob,
  RenewLease,
  ReportFailure,
  ReportSummary,
} from './worker.commands.js';

/** A worker polls for cancellation, because events from other instances do not reach this process's bus. */
const CANCEL_CHECK_MS = 1000;

/** Claims a job, writes its summary and reports the result. It does nothing if the job cannot be claimed. */
export class Summarize extends SessionCommand<JobId, void> {}

/** Aborts the model call of a job that has ended, since its answer can no longer be used. */
export class AbortSummary extends SessionCommand<JobId, void> {}

@CommandHandler(Summarize)
export class SummarizeHandler implements ICommandHandler<Summarize> {
  constructor(
    private readonly commands: CommandBus,
    private readonly queue: JobQueue,
    private readonly summaries: SummaryWriter,
    private readonly loader: SessionLoader,
    private readonly settings: Settings,
  ) {}

  execute({ input: { key, request: id } }: Summarize): Promise<void> {
    return this.queue.run(key, id, (abort) => this.work(key, id, abort));
  }

  /** Loops, because a job becomes pending again if another merge brings some of its messages first. */
  private async work(key: string, id: JobId, abort: AbortController): Promise<void> {
    while (!abort.signal.aborted) {
      const claimed = await this.commands.execute(new ClaimJob(fromServer(key, id)));
      const [claim] = eventsOfType(claimed, 'JobClaimed');
      if (!claim) return;

      const attempt = { job: id, attempt: claim.data.attempt };
      let progress: Progress | undefined;
      const renew = (): void =>
        void this.renew(new RenewLease(fromServer(key, { ...attempt, progress })), abort);
      const onProgress = (read: number): void => {
        progress = { read: Math.round(read * 100) / 100 };
        renew();
      };
      const timers = [
        setInterval(renew, this.settings.instance.leaseMs / 3),
        setInterval(() => void this.abortIfEnded(key, id, abort), CANCEL_CHECK_MS),
      ];
      try {
        const run = { signal: abort.signal, onProgress };
        await this.commands.execute(await this.write(claimed.session, attempt, run));
      } finally {
        timers.forEach(clearInterval);
      }
    }
  }

  /** Writes the summary, and returns the command that reports the attempt's result, failure or release. */
  private async write(
    session: Session,
    attempt: Attempt,
    run: Run,
  ): Promise<Command<CommandResult>> {
    const { key } = session;
    try {
      const result = await this.summaries.write(session, jobWithId(session, attempt.job), run);
      return new ReportSummary(fromServer(key, { ...attempt, result }));
    } catch (error) {
      if (run.signal.aborted) return new ReleaseJob(fromServer(key, attempt));
      // An outage of the store does not fail the job. It is claimed again when its lease expires.
      if (error instanceof Problem && error.code === 'unavailable') throw error;
      const isExplained = error instanceof SummaryFailure || error instanceof Problem;
      if (!isExplained) logFailure(`Job ${attempt.job}`, error);
      const detail = isExplained
        ? error.message
        : "The summariser failed. The server's log says where.";
      const report =
        error instanceof SummaryFailure && error.report ? storedReport(error.report) : undefined;
      return new ReportFailure(fromServer(key, { ...attempt, detail, report }));
    }
  }

  private async renew(command: RenewLease, abort: AbortController): Promise<void> {
    const { job } = command.input.request;
    try {
      const { events, session } = await this.commands.execute(command);
      // A renewal without events means that this worker lost the job. Abort, unless the job is pending and can be claimed again.
      if (events.length === 0 && session.jobs.get(job)?.status !== 'pending') abort.abort();
    } catch (error) {
      logFailure(`Renewing the lease of job ${job}`, error);
    }
  }

  private async abortIfEnded(key: string, id: JobId, abort: AbortController): Promise<void> {
    try {
      const { jobs } = await this.loader.peek(key);
      if (hasEnded(jobs.get(id)?.status ?? 'cancelled')) abort.abort();
    } catch {
      // The next check tries again. An outage of the store is not logged here, because renewing the lease logs it.
    }
  }
}

@CommandHandler(AbortSummary)
export class AbortSummaryHandler implements ICommandHandler<AbortSummary> {
  constructor(private readonly queue: JobQueue) {}

  execute({ input: { key, request: id } }: AbortSummary): Promise<void> {
    this.queue.abort(key, id);
    return Promise.resolve();
  }
}
