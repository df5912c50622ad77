import { setTimeout as sleep } from 'node:timers/promises';
import type { Head } from '../load/session-loader.js';

/** A session counts as shared for this long after another process was last seen writing to it. */
const RIVAL_MS = 1000;
/** A process that always loses is never seen, so even a writer that seems to be alone pauses this often. */
const LONGEST_RUN_MS = 500;
const LONGEST_PAUSE_MS = 20;

/** For each head that this process wrote, the time when it had last seen another process write to the session. */
const rivalSeen = new WeakMap<Head, number>();

/** Paces one process's appends to a session, so that other processes get their turn. */
export class WriterBackoff {
  private rivalSeenAt: number;
  private runningSince = performance.now();
  private roundBegan = 0;
  private conflicts = 0;

  constructor(known: Head | undefined) {
    this.rivalSeenAt = (known && rivalSeen.get(known)) ?? -Infinity;
  }

  private get isShared(): boolean {
    return performance.now() - this.rivalSeenAt < RIVAL_MS;
  }

  /** Starts a round. Returns the cached head if this process wrote it and seems alone, so that catching up can be skipped. */
  begin(known: Head | undefined): Head | undefined {
    this.roundBegan = performance.now();
    return known && rivalSeen.delete(known) && !this.isShared ? known : undefined;
  }

  sawRival(): void {
    this.rivalSeenAt = performance.now();
  }

  /** Waits briefly after a conflict, because the log can refuse an append just before it shows the winning one. */
  lost(): Promise<void> {
    this.sawRival();
    return sleep(Math.random() * Math.min(2 ** this.conflicts++, 4));
  }

  won(head: Head): void {
    this.conflicts = 0;
    rivalSeen.set(head, this.rivalSeenAt);
  }

  /** Pauses after a win. The winner already has the new head, and would win every race if it continued at once. */
  async giveWay(): Promise<void> {
    const now = performance.now();
    if (!this.isShared && now - this.runningSince < LONGEST_RUN_MS) return;
    await sleep(Math.min(now - this.roundBegan, LONGEST_PAUSE_MS));
    this.runningSince = performance.now();
  }
}
