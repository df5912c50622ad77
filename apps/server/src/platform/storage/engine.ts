import { Injectable } from '@nestjs/common';
import { EventBus } from '@nestjs/cqrs';
import { EventFeed, SessionRepository } from '#session-store';
import { Catalog, Windows } from '#projections';
import { logFailure } from '../operations/logger.js';
import { Metrics } from '../operations/metrics.js';
import { Settings } from '../settings/settings.js';
import { EventCommitted } from './events-committed.js';
import { Stores } from './stores.js';

/** The repository and the projections on the stores, and what each tells the others. */
@Injectable()
export class Engine {
  readonly sessions: SessionRepository;
  readonly feed: EventFeed;
  readonly catalog: Catalog;
  /** Only with Redis. Without it, contexts come from loaded sessions and the log. */
  readonly windows: Windows | undefined;

  constructor(
    private readonly stores: Stores,
    settings: Settings,
    bus: EventBus,
    metrics: Metrics,
  ) {
    const { log, redis } = stores;
    this.sessions = new SessionRepository(log, {
      onConflict: () => metrics.conflicts.inc(),
      onCommit: (commit) => {
        this.windows?.project(commit);
        metrics.countAppend(commit.events);
        const { key } = commit.after.session;
        void bus.publishAll(commit.events.map((event) => new EventCommitted(key, event)));
      },
    });
    this.feed = new EventFeed(log);
    this.catalog = new Catalog(this.feed, settings.data, redis);
    this.windows =
      redis &&
      new Windows(this.sessions, redis, {
        idleMs: settings.windowIdleMs,
        identity: () => this.feed.identity(),
        onRead: (view, result, count) => metrics.viewReads.inc({ view, result }, count),
        onFailure: (error) => logFailure('Projecting a window', error),
      });
  }

  async close(): Promise<void> {
    await this.windows?.finished();
    await this.catalog.close();
    await this.stores.close();
  }
}
