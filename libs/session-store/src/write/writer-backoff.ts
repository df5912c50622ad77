import { setTimeout as sleep } from 'node:timers/promises';
import type { Head } from '../snapshots/head.js';

/** A session counts as shared for this long after another process was last seen writing to it. */
const SHARED_FOR_MS = 1000;
/** Even a writer that seems to be alone pauses this often, since a process that loses every race to append is never seen. */
const MAX_RUN_MS = 500;
const MAX_PAUSE_MS = 20;

/** For each session state that this process wrote, the time when it had last seen another process write to that session. */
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

  /** Returns true if this process wrote the cached head and seems to be the only writer, so that it need not catch up. */
  beginRound(known: Head | undefined): boolean {
    this.roundBegan = performance.now();
    // A head is trusted only once, so a round that fails is followed by one that catches up.
    const isOwn = known !== undefined && otherWriterSeen.delete(known);
    return isOwn && !this.isShared;
  }

  sawOtherWriter(): void {
    this.otherWriterSeenAt = performance.now();
  }

  /** Waits briefly after an append conflict, because the other writer's events may not be readable in the log yet. */
  lost(): Promise<void> {
    this.sawOtherWriter();
    return sleep(Math.random() * Math.min(2 ** this.conflicts++, 4));
  }

  won(head: Head): void {
    this.conflicts = 0;
    otherWriterSeen.set(head, this.otherWriterSeenAt);
  }

  /** Pauses after a successful append. This process has the newest state, and would otherwise win every race to append. */
  async pauseAfterWin(): Promise<void> {
    const now = performance.now();
    if (!this.isShared && now - this.runningSince < MAX_RUN_MS) return;
    await sleep(Math.min(now - this.roundBegan, MAX_PAUSE_MS));
    this.runningSince = performance.now();
  }
}
