interface Early {
  readonly address: string;
  readonly run: () => Promise<void>;
}

/**
 * Runs the work on one branch in order. LangGraph sends a checkpoint's writes without waiting for the checkpoint
 * to be stored, so such writes are deferred until it is.
 */
export class Turns {
  private last: Promise<unknown> = Promise.resolve();
  private queued = 0;
  private early: Early[] = [];

  get isIdle(): boolean {
    return this.queued === 0 && this.early.length === 0;
  }

  take<Result>(work: () => Promise<Result>): Promise<Result> {
    this.queued++;
    const result = this.last.then(work).finally(() => {
      if (--this.queued === 0 && this.early.length > 0) setTimeout(() => this.giveUpWaiting());
    });
    this.last = result.catch(() => undefined);
    return result;
  }

  /** Queues `work`. If `isReady` is false when its turn comes, it is deferred until `release(address)`. */
  takeAfter(
    address: string,
    isReady: () => boolean,
    work: () => Promise<unknown>,
  ): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const run = (): Promise<void> => work().then(resolve, reject);
      void this.take(async () => {
        if (isReady()) await run();
        else this.early.push({ address, run });
      });
    });
  }

  /** Runs the work deferred for an address, or all deferred work. Must be called from inside a queued task. */
  async release(address?: string): Promise<void> {
    const due = this.early.filter((one) => one.address === (address ?? one.address));
    this.early = this.early.filter((one) => !due.includes(one));
    for (const { run } of due) await run();
  }

  /** Runs deferred writes once the queue is idle. LangGraph sends checkpoints back to back, so no more are coming. */
  private giveUpWaiting(): void {
    if (this.queued === 0) void this.take(() => this.release());
  }
}
