import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import pLimit, { type LimitFunction } from 'p-limit';
import type { JobId } from '#domain';
import { SessionLoader } from '#session-store';
import { logFailure } from '../../platform/operations/logger.js';
import { Metrics } from '../../platform/operations/metrics.js';
import { Settings } from '../../platform/settings/settings.js';

type Work = (abort: AbortController) => Promise<void>;

/** Limits how many jobs this process works on at once, and lets any of them be aborted. */
@Injectable()
export class JobQueue implements BeforeApplicationShutdown {
  isStopped = false;
  private readonly running = new Map<string, { abort: AbortController; done: Promise<void> }>();
  /** Every job enters this queue first. A merge with the caller's own text runs here, so it never waits for a model. */
  private readonly intake: LimitFunction;
  private readonly modelCalls: LimitFunction;
  /** Summaries of idle sessions are written one at a time, so that a burst of them does not delay jobs that users wait for. */
  private readonly idleDigests = pLimit(1);
  /** Erasures wait for no model. They run one at a time, so that two never copy the same session at once. */
  private readonly erasures = pLimit(1);

  constructor(
    private readonly loader: SessionLoader,
    { jobsAtOnce }: Settings,
    metrics: Metrics,
  ) {
    const [intake, modelCalls] = [pLimit(jobsAtOnce), pLimit(jobsAtOnce)];
    [this.intake, this.modelCalls] = [intake, modelCalls];
    const active = (): number =>
      intake.activeCount + modelCalls.activeCount + this.erasures.activeCount;
    const queued = (): number =>
      intake.pendingCount +
      modelCalls.pendingCount +
      this.idleDigests.pendingCount +
      this.erasures.pendingCount;
    metrics.gauge('jobs_running', 'Jobs that this instance is working on.', active);
    metrics.gauge('jobs_queued', 'Jobs that wait for this instance to have room.', queued);
  }

  /** Queues the work, unless this process already has the job. A failure is logged, and never thrown. */
  async run(key: string, id: JobId, work: Work): Promise<void> {
    const name = `${id} ${key}`;
    if (this.isStopped || this.running.has(name)) return;
    const abort = new AbortController();
    const done = this.schedule(key, id, abort.signal, () => work(abort))
      .catch((error: unknown) => logFailure(`Job ${id}`, error))
      .finally(() => this.running.delete(name));
    this.running.set(name, { abort, done });
    await done;
  }

  abort(key: string, id: JobId): void {
    this.running.get(`${id} ${key}`)?.abort.abort();
  }

  /** Waits for all jobs, including those that start meanwhile, since one job's result may request another. */
  async finished(): Promise<void> {
    for (const { done } of this.running.values()) await done;
  }

  /** Aborts all jobs. Each releases its lease, so that the next worker need not wait for the lease to expire. */
  async beforeApplicationShutdown(): Promise<void> {
    this.isStopped = true;
    for (const { abort } of this.running.values()) abort.abort();
    await this.finished();
  }

  private async schedule(
    key: string,
    id: JobId,
    signal: AbortSignal,
    work: () => Promise<void>,
  ): Promise<void> {
    const queue = await this.intake(async () => {
      const job = signal.aborted ? undefined : (await this.loader.peek(key)).jobs.get(id);
      if (job?.kind === 'erase') return 'erasures';
      if (job?.kind === 'digest' && job.automatic) return 'idle';
      if (job?.kind !== 'merge' || !job.prose) return 'usual';
      await work();
      return undefined;
    });
    if (queue === 'erasures') await this.erasures(work);
    if (queue === 'usual') await this.modelCalls(work);
    if (queue === 'idle') await this.idleDigests(() => this.modelCalls(work));
  }
}
