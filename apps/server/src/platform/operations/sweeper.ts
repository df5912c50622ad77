import { setTimeout as sleep } from 'node:timers/promises';
import type { BeforeApplicationShutdown, OnApplicationBootstrap } from '@nestjs/common';
import type { Settings } from '../settings/settings.js';
import { logFailure } from './logger.js';

const INTERVAL_MS = 1000;

/** A provider whose `sweep` runs in a loop, with a second between runs. Only servers sweep, not the command line. */
export abstract class Sweeper implements OnApplicationBootstrap, BeforeApplicationShutdown {
  protected readonly stopping = new AbortController();

  constructor(
    private readonly activity: string,
    protected readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    if (this.settings.isServer) void this.loop();
  }

  /** Does not wait for a running sweep, which is safe to interrupt and can take minutes while the catalog is rebuilt. */
  beforeApplicationShutdown(): Promise<void> | void {
    this.stopping.abort();
  }

  protected abstract sweep(): Promise<void>;

  private async loop(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      await this.sweep().catch((error: unknown) => {
        if (!signal.aborted) logFailure(this.activity, error);
      });
      await sleep(INTERVAL_MS, undefined, { signal }).catch(() => undefined);
    }
  }
}
