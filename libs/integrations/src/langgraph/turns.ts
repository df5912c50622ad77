interface Early {
  readonly address: string;
  readonly run: () => Promise<void>;
}

/**
 * Runs the work on one branch in order. LangGraph does not wait for a checkpoint to be stored before it
 * sends that checkpoint's writes, so such writes are put off until it is.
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

  /** In its turn if `isReady` by then, or else when the address is released. */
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

  /** Call it within a turn. Without an address, it releases all. */
  async release(address?: string): Promise<void> {
    const due = this.early.filter((one) => one.address === (address ?? one.address));
    this.early = this.early.filter((one) => !due.includes(one));
    for (const { run } of due) await run();
  }

  /** LangGraph sends the next checkpoint as soon as one is stored. After a pause, none is coming. */
  private giveUpWaiting(): void {
    if (this.queued === 0) void this.take(() => this.release());
  }
}
