import { Injectable, Optional } from '@nestjs/common';
import { Catalog, purgeDeletions, Windows } from '#projections';
import { SessionPurger } from '#session-store';
import { logFailure } from '../../platform/operations/logger.js';
import { Sweeper } from '../../platform/operations/sweeper.js';
import { Settings } from '../../platform/settings/settings.js';

const LONGEST_WAIT_MS = 2000;

/** Removes the data of deleted sessions, including those whose removal a crash cut short. */
@Injectable()
export class DeletedSessions extends Sweeper {
  constructor(
    private readonly purger: SessionPurger,
    private readonly catalog: Catalog,
    settings: Settings,
    @Optional() private readonly windows?: Windows,
  ) {
    super('Looking for deleted sessions', settings);
  }

  /** The session is deleted whatever happens here, and a later sweep removes what this does not. */
  async purgeNow(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise((resolve) => {
      // A server need not keep its caller waiting for a catalog that is being rebuilt.
      if (this.settings.isServer) timer = setTimeout(resolve, LONGEST_WAIT_MS);
      void this.sweep()
        .catch((error: unknown) => logFailure('Removing a deleted session', error))
        .then(resolve);
    });
    clearTimeout(timer);
  }

  protected sweep(): Promise<void> {
    const { purger, catalog, windows } = this;
    return catalog.query((view) =>
      purgeDeletions(view, async (key) => {
        try {
          await purger.purge(key);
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
