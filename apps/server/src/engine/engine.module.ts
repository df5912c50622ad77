import { Module, type DynamicModule } from '@nestjs/common';
import { EventBus } from '@nestjs/cqrs';
import { SessionRepository } from '#repository';
import { Catalog } from '#views';
import { Settings } from '../settings.js';
import { EventCommitted } from './event-committed.js';
import { Stores } from './stores.js';

@Module({})
export class EngineModule {
  static on(settings: Settings, stores: Stores): DynamicModule {
    const repository = (bus: EventBus): SessionRepository =>
      new SessionRepository(stores.log, {
        onCommit: (key, events) =>
          void bus.publishAll(events.map((event) => new EventCommitted(key, event))),
      });
    return {
      module: EngineModule,
      global: true,
      providers: [
        { provide: Settings, useValue: settings },
        { provide: Stores, useValue: stores },
        { provide: Catalog, useValue: stores.catalog },
        { provide: SessionRepository, useFactory: repository, inject: [EventBus] },
      ],
      exports: [Settings, Catalog, SessionRepository],
    };
  }
}
