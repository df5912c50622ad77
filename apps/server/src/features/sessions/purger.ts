import {
  Injectable,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
} from '@nestjs/common';
import { purgeDeletions } from '#projections';
import { Engine } from '../../platform/storage/engine.js';
import { Periodic } from '../../platform/operations/periodic.js';
import { logFailure } from '../../platform/operations/logger.js';
import { Settings } from '../../platform/settings/settings.js';

const LONGEST_WAIT_MS = 2000;

/** Removes the data of deleted sessions, including those whose removal a crash cut short. */
@Injectable()
export class Purger implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly sweep = new Periodic('Looking for deleted sessions', () => this.purgeAll());

  constructor(
    private readonly engine: Engine,
    private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    if (this.settings.isServer) this.sweep.start();
  }

  beforeApplicationShutdown(): void {
    this.sweep.stop();
  }

  /** The session is deleted whatever happens here, and a later sweep removes what this does not. */
  async afterDeletion(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise((resolve) => {
      // A server need not keep its caller waiting for a catalog that is being rebuilt.
      if (this.settings.isServer) timer = setTimeout(resolve, LONGEST_WAIT_MS);
      void this.purgeAll()
        .catch((error: unknown) => logFailure('Removing a deleted session', error))
        .then(resolve);
    });
    clearTimeout(timer);
  }

  private purgeAll(): Promise<void> {
    const { sessions, catalog, windows } = this.engine;
    return catalog.query((view) =>
      purgeDeletions(view, async (key) => {
        try {
          await sessions.purge(key);
          const forgotten = (await windows?.forget(key)) ?? true;
          // The catalog in Redis will come to this deletion itself, once Redis is back.
          return forgotten || view.rows.name !== 'redis';
        } catch (error) {
          logFailure('Removing a deleted session', error);
          return false;
        }
      }),
    );
  }
}
