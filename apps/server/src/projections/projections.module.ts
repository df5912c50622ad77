import { Module, type DynamicModule, type Provider } from '@nestjs/common';
import { Catalog, Windows } from '#projections';
import { EventFeed, type SessionStore } from '#session-store';
import { logFailure } from '../platform/operations/logger.js';
import { Metrics } from '../platform/operations/metrics.js';
import type { Settings } from '../platform/settings/settings.js';
import { SESSION_STORE } from '../platform/storage/storage.module.js';
import type { Stores } from '../platform/storage/stores.js';
import { ContextWindowProjection } from './context-window.projection.js';

/**
 * Provides the `Catalog`, and `Windows` if there is a Redis. The catalog has no event handler, because it must hold
 * the events of all processes in the log's order. It reads them from the log before each query.
 */
@Module({})
export class ProjectionsModule {
  static on({ data, windowIdleMs }: Settings, { redis }: Stores): DynamicModule {
    const catalog = (feed: EventFeed): Catalog => new Catalog(feed, data, redis);
    const providers: Provider[] = [{ provide: Catalog, useFactory: catalog, inject: [EventFeed] }];
    if (redis) {
      const useFactory = (store: SessionStore, metrics: Metrics): Windows =>
        new Windows(store, redis, {
          idleMs: windowIdleMs,
          identity: () => store.feed.identity(),
          onRead: (view, result, count) => metrics.viewReads.inc({ view, result }, count),
          onFailure: (error) => logFailure('Projecting a window', error),
        });
      providers.push(ContextWindowProjection, {
        provide: Windows,
        useFactory,
        inject: [SESSION_STORE, Metrics],
      });
    }
    return { module: ProjectionsModule, global: true, providers, exports: providers };
  }
}
