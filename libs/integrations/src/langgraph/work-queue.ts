interface Deferred {
  readonly address: string;
  readonly resume: () => Promise<void>;
}

/**
 * Runs the work on one branch in order. LangGraph sends a checkpoint's writes without waiting for the checkpoint
 * to be stored, so such writes are deferred until it is.
 */
export class WorkQueue {
  private last: Promise<unknown> = Promise.resolve();
  private queued = 0;
  private deferred: Deferred[] = [];

  get isIdle(): boolean {
    return this.queued === 0 && this.deferred.length === 0;
  }

  run<Result>(work: () => Promise<Result>): Promise<Result> {
    this.queued++;
    const result = this.last.then(work).finally(() => {
      if (--this.queued === 0 && this.deferred.length > 0) setTimeout(() => this.giveUpWaiting());
    });
    this.last = result.catch(() => undefined);
    return result;
  }

  /** Queues `work`. If `isReady` is false when its turn comes, it is deferred until `release(address)`. */
  runWhenReady(
    address: string,
    isReady: () => boolean,
    work: () => Promise<unknown>,
  ): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const resume = (): Promise<void> => work().then(resolve, reject);
      void this.run(async () => {
        if (isReady()) await resume();
        else this.deferred.push({ address, resume });
      });
    });
  }

  /** Runs the work deferred for an address, or all deferred work. Must be called from inside a queued task. */
  async release(address?: string): Promise<void> {
    const due = this.deferred.filter((one) => one.address === (address ?? one.address));
    this.deferred = this.deferred.filter((one) => !due.includes(one));
    for (const { resume } of due) await resume();
  }

  /** Runs the writes that are still waiting for their checkpoint once the queue is idle, since it is no longer coming. */
  private giveUpWaiting(): void {
    if (this.queued === 0) void this.run(() => this.release());
  }
}
