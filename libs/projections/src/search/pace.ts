import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

/** While requests keep the process busy, work that nobody waits for takes at most this share of its time. */
const SHARE_WHEN_BUSY = 0.04;
const BUSY = 0.2;
const NAP_MS = 5;
/** A busy process is watched for longer, so that a short gap between requests does not count as quiet. */
const NAPS_ONCE_BUSY = 20;

/** Makes indexing in the background give way to requests, unless a caller is waiting for the index. */
export class Pace {
  private waiting = 0;
  private workingSince = 0;

  async hurry<Result>(work: () => Promise<Result>): Promise<Result> {
    this.waiting++;
    try {
      return await work();
    } finally {
      this.waiting--;
    }
  }

  begin(): void {
    this.workingSince = performance.now();
  }

  /** Waits until the event loop has little else to do, or until the work since the last rest is within its share. */
  async rest(): Promise<void> {
    const latest = this.workingSince + (performance.now() - this.workingSince) / SHARE_WHEN_BUSY;
    await nextTurn();
    await this.whileBusy(latest);
    this.begin();
  }

  /** Waits until the event loop has little else to do, but not beyond the time `latest`. */
  async whileBusy(latest: number): Promise<void> {
    for (let naps = 1; ; naps = NAPS_ONCE_BUSY) {
      const before = performance.eventLoopUtilization();
      for (let nap = 0; nap < naps; nap++) {
        if (this.waiting > 0 || performance.now() >= latest) return;
        await sleep(NAP_MS);
      }
      if (performance.eventLoopUtilization(before).utilization < BUSY) return;
    }
  }
}
