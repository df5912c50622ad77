import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

/** While requests keep the process busy, work that nobody waits for takes at most this share of its time. */
const SHARE_WHEN_BUSY = 0.04;
const BUSY = 0.2;
const PROBE_MS = 5;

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
    while (this.waiting === 0 && performance.now() < latest) {
      const before = performance.eventLoopUtilization();
      await sleep(PROBE_MS);
      if (performance.eventLoopUtilization(before).utilization < BUSY) break;
    }
    this.begin();
  }
}
