import { setTimeout as sleep } from 'node:timers/promises';
import type { Head } from '../load/session-loader.js';

/** For this long after a sign of another process, a session counts as shared with it. */
const RIVAL_MS = 1000;
/** A rival that never wins leaves no sign, so even a lone writer lets others in this often. */
const LONGEST_RUN_MS = 500;
const LONGEST_PAUSE_MS = 20;

/** When this process last met a rival on the way to each head that it wrote. */
const rivalSeen = new WeakMap<Head, number>();

/** How one process's run of appends to a session shares it with other processes. */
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

  /** The head, once, if it is so likely to be current that the append can be left to check it. */
  begin(known: Head | undefined): Head | undefined {
    this.roundBegan = performance.now();
    return known && rivalSeen.delete(known) && !this.isShared ? known : undefined;
  }

  sawRival(): void {
    this.rivalSeenAt = performance.now();
  }

  /** The log can refuse an append a moment before it shows the one that won. */
  lost(): Promise<void> {
    this.sawRival();
    return sleep(Math.random() * Math.min(2 ** this.conflicts++, 4));
  }

  won(head: Head): void {
    this.conflicts = 0;
    rivalSeen.set(head, this.rivalSeenAt);
  }

  /** The winner has the head already, and would win every time if it went straight on. */
  async giveWay(): Promise<void> {
    const now = performance.now();
    if (!this.isShared && now - this.runningSince < LONGEST_RUN_MS) return;
    await sleep(Math.min(now - this.roundBegan, LONGEST_PAUSE_MS));
    this.runningSince = performance.now();
  }
}
