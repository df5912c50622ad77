import { Inject, Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import {
  claimJob,
  jobWithId,
  Problem,
  releaseJob,
  renewLease,
  reportFailure,
  reportSummary,
  type Attempt,
  type Caller,
  type Decision,
  type JobId,
  type Session,
  type Worker,
} from '#domain';
import { bodyOf, SessionRepository, type Executed } from '#repository';
import { SummaryFailure, type Summarizer } from '#summarizer';
import { logFailure } from '../logger.js';
import { Metrics } from '../operations/metrics.js';
import { Settings } from '../settings/settings.js';
import { formatOfTarget, newSummary, summaryRequest } from './summaries.js';

export const SUMMARIZER = Symbol('Summarizer');

const SERVER: Caller = { actor: { id: 'anabranch', verified: false } };
const JOBS_AT_ONCE = 8;

interface Running {
  readonly abort: AbortController;
  readonly done: Promise<void>;
}

/** Claims a job, has its summary written and reports it. All that it knows is in the log. */
@Injectable()
export class JobWorker {
  private readonly running = new Map<string, Running>();
  private readonly limit = pLimit(JOBS_AT_ONCE);
  private readonly self: Worker;
  private stopped = false;

  constructor(
    private readonly sessions: SessionRepository,
    @Inject(SUMMARIZER) private readonly summarizer: Summarizer,
    { leaseMs }: Settings,
    metrics: Metrics,
  ) {
    metrics.gauge(
      'jobs_running',
      'Jobs that this instance is working on.',
      () => this.limit.activeCount,
    );
    metrics.gauge(
      'jobs_queued',
      'Jobs that wait for this instance to have room.',
      () => this.limit.pendingCount,
    );
    this.self = { leaseMs, hasModel: summarizer.isModel };
  }

  get isStopped(): boolean {
    return this.stopped;
  }

  /** Safe at any time: whether there is anything to do is decided on the log. */
  wake(key: string, id: JobId): void {
    const name = `${id} ${key}`;
    if (this.stopped || this.running.has(name)) return;
    const abort = new AbortController();
    const done = this.limit(() => this.work(key, id, abort))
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
    const all = [...this.running.values()];
    for (const { abort } of all) abort.abort();
    await Promise.all(all.map(({ done }) => done));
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
      const renewing = setInterval(
        () => void this.renew(key, attempt, abort),
        this.self.leaseMs / 3,
      );
      try {
        await this.record(key, await this.summarize(session, attempt, abort.signal));
      } finally {
        clearInterval(renewing);
      }
    }
  }

  private async summarize(
    session: Session,
    attempt: Attempt,
    signal: AbortSignal,
  ): Promise<Decision> {
    const job = jobWithId(session, attempt.job);
    try {
      const request = await summaryRequest(this.sessions, session, job);
      const text = await this.summarizer.summarize(request, signal);
      const summary = newSummary(this.summarizer.name, text, formatOfTarget(session, job.branch));
      return (change) => reportSummary(change, attempt, summary);
    } catch (error) {
      if (signal.aborted) return (change) => releaseJob(change, attempt);
      // The store may be back by the time that the lease runs out.
      if (error instanceof Problem && error.code === 'unavailable') throw error;
      const explained = error instanceof SummaryFailure || error instanceof Problem;
      if (!explained) logFailure(`Job ${job.id}`, error);
      const detail = explained
        ? error.message
        : "The summariser failed. The server's log says where.";
      return (change) => reportFailure(change, attempt, bodyOf(JSON.stringify(detail)));
    }
  }

  private async renew(key: string, attempt: Attempt, abort: AbortController): Promise<void> {
    try {
      const { events, session } = await this.record(key, (change) =>
        renewLease(change, attempt, this.self),
      );
      // No event means that the attempt is over. A job that is pending again is for the loop above.
      if (events.length === 0 && session.jobs.get(attempt.job)?.status !== 'pending') abort.abort();
    } catch (error) {
      logFailure(`Renewing the lease of job ${attempt.job}`, error);
    }
  }

  private record(key: string, decision: Decision): Promise<Executed> {
    return this.sessions.execute(key, SERVER, decision);
  }
}
