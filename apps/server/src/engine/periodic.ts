import { setTimeout as sleep } from 'node:timers/promises';
import { logFailure } from '../log-failure.js';

const INTERVAL_MS = 1000;

/** Runs a sweep now and then again and again, never two at once, until it is stopped. */
export class Periodic {
  private readonly stopping = new AbortController();
  private running: Promise<void> | undefined;

  constructor(
    private readonly name: string,
    private readonly sweep: () => Promise<void>,
  ) {}

  start(): void {
    this.running = this.loop();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.running;
  }

  private async loop(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      await this.sweep().catch((error: unknown) => logFailure(this.name, error));
      await sleep(INTERVAL_MS, undefined, { signal }).catch(() => undefined);
    }
  }
}
