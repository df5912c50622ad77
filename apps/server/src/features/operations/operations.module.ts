import { Module } from '@nestjs/common';
import { TerminusModule } from '@nestjs/terminus';
import { Catalog } from '#projections';
import { Metrics } from '../../platform/operations/metrics.js';
import { Stores } from '../../platform/storage/stores.js';
import { SessionsModule } from '../sessions/sessions.module.js';
import { ProbesController } from './probes.controller.js';
import { ProjectionsController } from './projections.controller.js';
import { GetProjectionsHandler, RebuildProjectionsHandler } from './projections.handlers.js';
import { Readiness } from './readiness.js';

@Module({
  imports: [SessionsModule, TerminusModule.forRoot({ logger: false })],
  controllers: [ProbesController, ProjectionsController],
  providers: [Readiness, GetProjectionsHandler, RebuildProjectionsHandler],
})
export class OperationsModule {
  constructor(metrics: Metrics, catalog: Catalog, { redis }: Stores) {
    metrics.gauge(
      'view_lag_seconds',
      'Since the catalog was last seen at the end of the log. It is checked every second.',
      () => (Date.now() - catalog.caughtUpAt) / 1000,
    );
    if (redis)
      metrics.gauge('redis_up', 'Whether Redis is in use.', () => Number(redis.takesWrites));
  }
}
