import { Injectable, Optional } from '@nestjs/common';
import { Catalog, purgeDeletions, Windows } from '#projections';
import { SessionPurger } from '#session-store';
import { logFailure } from '../../platform/operations/logger.js';
import { Sweeper } from '../../platform/operations/sweeper.js';
import { Settings } from '../../platform/settings/settings.js';

const MAX_WAIT_MS = 2000;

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

  /** Never throws: the session already counts as deleted, and a later sweep removes any data that this one leaves. */
  async purgeNow(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise((resolve) => {
      // A server stops waiting after a while, because the catalog may be in the middle of a rebuild.
      if (this.settings.isServer) timer = setTimeout(resolve, MAX_WAIT_MS);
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
          // True marks the purge as done. While Redis is down, that is safe: the catalog in Redis will repeat the purge.
          return forgotten || view.rows.name !== 'redis';
        } catch (error) {
          logFailure('Removing a deleted session', error);
          return false;
        }
      }),
    );
  }
}
