import { Injectable } from '@nestjs/common';
import { SearchIndex } from '#projections';
import { Sweeper } from '../../platform/operations/sweeper.js';
import { Settings } from '../../platform/settings/settings.js';

/** Keeps a server's search index close to the log, so that a query has little to catch up on. */
@Injectable()
export class BackgroundIndexer extends Sweeper {
  constructor(
    private readonly index: SearchIndex,
    settings: Settings,
  ) {
    super('Updating the search index', settings);
  }

  protected sweep(): Promise<void> {
    return this.index.keepUp();
  }
}
