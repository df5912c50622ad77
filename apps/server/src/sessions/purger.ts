import {
  Injectable,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
} from '@nestjs/common';
import { SessionRepository } from '#repository';
import { Catalog } from '#views';
import { Periodic } from '../engine/periodic.js';
import { logFailure } from '../log-failure.js';
import { Settings } from '../settings.js';

/** Removes the data of deleted sessions, including those whose removal a crash cut short. */
@Injectable()
export class Purger implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly sweep = new Periodic('Looking for deleted sessions', () => this.purgeAll());

  constructor(
    private readonly sessions: SessionRepository,
    private readonly catalog: Catalog,
    private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    if (this.settings.sweeps) this.sweep.start();
  }

  beforeApplicationShutdown(): Promise<void> {
    return this.sweep.stop();
  }

  async purgeAll(): Promise<void> {
    for (const deletion of await this.catalog.unpurgedDeletions()) {
      await this.sessions
        .purge(deletion.key)
        .then(() => this.catalog.markPurged(deletion))
        .catch((error: unknown) => logFailure('Removing a deleted session', error));
    }
  }
}
