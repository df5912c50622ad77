import { setTimeout as sleep } from 'node:timers/promises';
import type { Head } from '../load/session-loader.js';

/** A session counts as shared for this long after another process was last seen writing to it. */
const SHARED_FOR_MS = 1000;
/** A process that always loses is never seen, so even a writer that seems to be alone pauses this often. */
const MAX_RUN_MS = 500;
const MAX_PAUSE_MS = 20;

/** For each head that this process wrote, the time when it had last seen another process write to the session. */
const otherWriterSeen = new WeakMap<Head, number>();

/** Paces one process's appends to a session, so that other processes get their turn. */
export class WriterBackoff {
  private otherWriterSeenAt: number;
  private runningSince = performance.now();
  private roundBegan = 0;
  private conflicts = 0;

  constructor(known: Head | undefined) {
    this.otherWriterSeenAt = (known && otherWriterSeen.get(known)) ?? -Infinity;
  }

  private get isShared(): boolean {
    return performance.now() - this.otherWriterSeenAt < SHARED_FOR_MS;
  }

  /** Starts a round. Returns the cached head if this process wrote it and seems alone, so that catching up can be skipped. */
  begin(known: Head | undefined): Head | undefined {
    this.roundBegan = performance.now();
    return known && otherWriterSeen.delete(known) && !this.isShared ? known : undefined;
  }

  sawOtherWriter(): void {
    this.otherWriterSeenAt = performance.now();
  }

  /** Waits briefly after a conflict, because the log can refuse an append just before it shows the winning one. */
  lost(): Promise<void> {
    this.sawOtherWriter();
    return sleep(Math.random() * Math.min(2 ** this.conflicts++, 4));
  }

  won(head: Head): void {
    this.conflicts = 0;
    otherWriterSeen.set(head, this.otherWriterSeenAt);
  }

  /** Pauses after a win. The winner already has the new head, and would win every race if it continued at once. */
  async pauseAfterWin(): Promise<void> {
    const now = performance.now();
    if (!this.isShared && now - this.runningSince < MAX_RUN_MS) return;
    await sleep(Math.min(now - this.roundBegan, MAX_PAUSE_MS));
    this.runningSince = performance.now();
  }
}
