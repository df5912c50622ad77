import { setTimeout as sleep } from 'node:timers/promises';
import { logFailure } from './logger.js';

const INTERVAL_MS = 1000;

/** Runs a sweep now and then again and again, never two at once, until it is stopped. */
export class Periodic {
  private readonly stopping = new AbortController();

  constructor(
    private readonly name: string,
    private readonly sweep: () => Promise<void>,
  ) {}

  get isStopped(): boolean {
    return this.stopping.signal.aborted;
  }

  start(): void {
    void this.loop();
  }

  /** A sweep is safe to cut short, and one that waits for a rebuild could take minutes. */
  stop(): void {
    this.stopping.abort();
  }

  private async loop(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      await this.sweep().catch((error: unknown) => {
        if (!signal.aborted) logFailure(this.name, error);
      });
      await sleep(INTERVAL_MS, undefined, { signal }).catch(() => undefined);
    }
  }
}
