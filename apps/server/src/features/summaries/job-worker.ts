import { Injectable } from '@nestjs/common';
import pLimit, { type LimitFunction } from 'p-limit';
import {
  claimJob,
  hasEnded,
  jobWithId,
  Problem,
  releaseJob,
  renewLease,
  reportFailure,
  reportSummary,
  withUpkeep,
  type Attempt,
  type Decision,
  type JobId,
  type Progress,
  type Session,
  type Worker,
} from '#domain';
import { bodyOf, SessionRepository, type Executed } from '#session-store';
import { SummaryFailure, type Run } from '#summarizer';
import { SERVER } from '../../platform/cqrs/bus.js';
import { logFailure } from '../../platform/operations/logger.js';
import { Metrics } from '../../platform/operations/metrics.js';
import { Settings } from '../../platform/settings/settings.js';
import { JobWriter } from './summary-writer.js';
import { storedReport } from './stored-summary.js';

/** A job can be cancelled on another instance, whose events do not reach this one's bus. */
const CANCEL_CHECK_MS = 1000;

interface Running {
  readonly abort: AbortController;
  readonly done: Promise<void>;
}

/** Claims a job, has its summary written and reports it. All that it knows is in the log. */
@Injectable()
export class JobWorker {
  private readonly running = new Map<string, Running>();
  /** Every job is looked at here first. One that brings its own text is done here, and waits for no model. */
  private readonly intake: LimitFunction;
  private readonly limit: LimitFunction;
  /** They come in crowds, and must not stand in line ahead of work that somebody waits for. */
  private readonly idleDigests = pLimit(1);
  private readonly self: Worker;
  private stopped = false;

  constructor(
    private readonly sessions: SessionRepository,
    private readonly writer: JobWriter,
    private readonly settings: Settings,
    metrics: Metrics,
  ) {
    this.intake = pLimit(settings.jobsAtOnce);
    this.limit = pLimit(settings.jobsAtOnce);
    metrics.gauge(
      'jobs_running',
      'Jobs that this instance is working on.',
      () => this.intake.activeCount + this.limit.activeCount,
    );
    metrics.gauge(
      'jobs_queued',
      'Jobs that wait for this instance to have room.',
      () => this.intake.pendingCount + this.limit.pendingCount + this.idleDigests.pendingCount,
    );
    const { leaseMs, instance, allowedDataRules } = settings;
    this.self = { leaseMs, hasModel: instance.hasModel, allowedDataRules };
  }

  get isStopped(): boolean {
    return this.stopped;
  }

  /** Safe at any time: whether there is anything to do is decided on the log. */
  wake(key: string, id: JobId): void {
    const name = `${id} ${key}`;
    if (this.stopped || this.running.has(name)) return;
    const abort = new AbortController();
    const done = this.workInTurn(key, id, abort)
      .catch((error: unknown) => logFailure(`Job ${id}`, error))
      .finally(() => this.running.delete(name));
    this.running.set(name, { abort, done });
  }

  /** Stops paying for a summary that nobody may report any more. */
  abandon(key: string, id: JobId): void {
    this.running.get(`${id} ${key}`)?.abort.abort();
  }

  /** Hands its jobs back, so that the next worker need not wait for their leases to run out. */
  async stop(): Promise<void> {
    this.stopped = true;
    for (const { abort } of this.running.values()) abort.abort();
    await this.finished();
  }

  /** One job's landing may ask for another. */
  async finished(): Promise<void> {
    for (const { done } of this.running.values()) await done;
  }

  private async workInTurn(key: string, id: JobId, abort: AbortController): Promise<void> {
    const work = (): Promise<void> => this.work(key, id, abort);
    const queue = await this.intake(async () => {
      const job = abort.signal.aborted ? undefined : (await this.sessions.peek(key)).jobs.get(id);
      if (job?.kind === 'digest' && job.automatic) return 'idle';
      if (job?.kind !== 'merge' || !job.prose) return 'usual';
      await work();
      return undefined;
    });
    if (queue === 'usual') await this.limit(work);
    if (queue === 'idle') await this.idleDigests(() => this.limit(work));
  }

  /** Goes round again if another merge has overtaken this one, which makes it pending once more. */
  private async work(key: string, id: JobId, abort: AbortController): Promise<void> {
    while (!abort.signal.aborted) {
      const { events, session } = await this.record(key, (change) =>
        claimJob(change, id, this.self),
      );
      const [claim] = events;
      if (claim?.type !== 'JobClaimed') return;

      const attempt = { job: id, attempt: claim.data.attempt };
      let progress: Progress | undefined;
      const renew = (): void => void this.renew(key, attempt, progress, abort);
      const onProgress = (read: number): void => {
        progress = { read: Math.round(read * 100) / 100 };
        renew();
      };
      const timers = [
        setInterval(renew, this.self.leaseMs / 3),
        setInterval(() => void this.abortIfEnded(key, id, abort), CANCEL_CHECK_MS),
      ];
      try {
        await this.record(
          key,
          await this.summarize(session, attempt, { signal: abort.signal, onProgress }),
        );
      } finally {
        timers.forEach(clearInterval);
      }
    }
  }

  private async summarize(session: Session, attempt: Attempt, run: Run): Promise<Decision> {
    const job = jobWithId(session, attempt.job);
    try {
      const result = await this.writer.write(session, job, run);
      return withUpkeep(this.settings.instance, (change) => reportSummary(change, attempt, result));
    } catch (error) {
      if (run.signal.aborted) return (change) => releaseJob(change, attempt);
      // The store may be back by the time that the lease runs out.
      if (error instanceof Problem && error.code === 'unavailable') throw error;
      const explained = error instanceof SummaryFailure || error instanceof Problem;
      if (!explained) logFailure(`Job ${job.id}`, error);
      const detail = explained
        ? error.message
        : "The summariser failed. The server's log says where.";
      const report =
        error instanceof SummaryFailure && error.report ? storedReport(error.report) : undefined;
      return (change) => reportFailure(change, attempt, bodyOf(JSON.stringify(detail)), report);
    }
  }

  private async renew(
    key: string,
    attempt: Attempt,
    progress: Progress | undefined,
    abort: AbortController,
  ): Promise<void> {
    try {
      const { events, session } = await this.record(key, (change) =>
        renewLease(change, attempt, this.self, progress),
      );
      // No event means that the attempt is over. A job that is pending again is for the loop above.
      if (events.length === 0 && session.jobs.get(attempt.job)?.status !== 'pending') abort.abort();
    } catch (error) {
      logFailure(`Renewing the lease of job ${attempt.job}`, error);
    }
  }

  private async abortIfEnded(key: string, id: JobId, abort: AbortController): Promise<void> {
    // Renewing the lease reports a store that is away.
    const session = await this.sessions.peek(key).catch(() => undefined);
    if (session && hasEnded(session.jobs.get(id)?.status ?? 'cancelled')) abort.abort();
  }

  private record(key: string, decision: Decision): Promise<Executed> {
    return this.sessions.execute(key, SERVER, decision);
  }
}
