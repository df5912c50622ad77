import { Module, type DynamicModule, type OnApplicationShutdown } from '@nestjs/common';
import { Catalog } from '#projections';
import { EventFeed, SessionRepository } from '#session-store';
import { Metrics } from '../operations/metrics.js';
import { Settings } from '../settings/settings.js';
import { TimedCommandBus } from '../cqrs/bus.js';
import { Engine } from './engine.js';
import { Stores } from './stores.js';

@Module({})
export class EngineModule implements OnApplicationShutdown {
  constructor(private readonly engine: Engine) {}

  static on(settings: Settings, stores: Stores): DynamicModule {
    const providers = [
      { provide: Settings, useValue: settings },
      { provide: Stores, useValue: stores },
      Metrics,
      TimedCommandBus,
      Engine,
      {
        provide: SessionRepository,
        useFactory: (engine: Engine) => engine.sessions,
        inject: [Engine],
      },
      { provide: EventFeed, useFactory: (engine: Engine) => engine.feed, inject: [Engine] },
      { provide: Catalog, useFactory: (engine: Engine) => engine.catalog, inject: [Engine] },
    ];
    return { module: EngineModule, global: true, providers, exports: providers };
  }

  onApplicationShutdown(): Promise<void> {
    return this.engine.close();
  }
}
