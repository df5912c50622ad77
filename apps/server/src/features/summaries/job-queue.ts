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
  /** Every job passes this queue first. A merge with its caller's own text is done here, so that it waits for no model. */
  private readonly intake: LimitFunction;
  private readonly modelCalls: LimitFunction;
  /** Many sessions fall idle at once, and their digests must not hold up work that somebody waits for. */
  private readonly idleDigests = pLimit(1);

  constructor(
    private readonly loader: SessionLoader,
    { jobsAtOnce }: Settings,
    metrics: Metrics,
  ) {
    const [intake, modelCalls] = [pLimit(jobsAtOnce), pLimit(jobsAtOnce)];
    [this.intake, this.modelCalls] = [intake, modelCalls];
    const active = (): number => intake.activeCount + modelCalls.activeCount;
    const queued = (): number =>
      intake.pendingCount + modelCalls.pendingCount + this.idleDigests.pendingCount;
    metrics.gauge('jobs_running', 'Jobs that this instance is working on.', active);
    metrics.gauge('jobs_queued', 'Jobs that wait for this instance to have room.', queued);
  }

  /** Does the work when there is room, unless the job is here already. A failure is logged, and never thrown. */
  async run(key: string, id: JobId, work: Work): Promise<void> {
    const name = `${id} ${key}`;
    if (this.isStopped || this.running.has(name)) return;
    const abort = new AbortController();
    const done = this.inTurn(key, id, abort.signal, () => work(abort))
      .catch((error: unknown) => logFailure(`Job ${id}`, error))
      .finally(() => this.running.delete(name));
    this.running.set(name, { abort, done });
    await done;
  }

  abort(key: string, id: JobId): void {
    this.running.get(`${id} ${key}`)?.abort.abort();
  }

  /** Also waits for jobs that start meanwhile, since one job's result may ask for another. */
  async finished(): Promise<void> {
    for (const { done } of this.running.values()) await done;
  }

  /** An aborted job is released, so that the next worker need not wait for its lease to run out. */
  async beforeApplicationShutdown(): Promise<void> {
    this.isStopped = true;
    for (const { abort } of this.running.values()) abort.abort();
    await this.finished();
  }

  private async inTurn(
    key: string,
    id: JobId,
    signal: AbortSignal,
    work: () => Promise<void>,
  ): Promise<void> {
    const queue = await this.intake(async () => {
      const job = signal.aborted ? undefined : (await this.loader.peek(key)).jobs.get(id);
      if (job?.kind === 'digest' && job.automatic) return 'idle';
      if (job?.kind !== 'merge' || !job.prose) return 'usual';
      await work();
      return undefined;
    });
    if (queue === 'usual') await this.modelCalls(work);
    if (queue === 'idle') await this.idleDigests(() => this.modelCalls(work));
  }
}
