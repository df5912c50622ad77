import { Injectable, ServiceUnavailableException } from '@nestjs/common';
import {
  HealthCheckService,
  type HealthCheckResult,
  type HealthIndicatorResult,
} from '@nestjs/terminus';
import { Stores } from '../../platform/storage/stores.js';

@Injectable()
export class Readiness {
  /** Set at a shutdown. The instance still serves requests, but reports to its load balancer that it is not ready. */
  draining = false;

  constructor(
    private readonly health: HealthCheckService,
    private readonly stores: Stores,
  ) {}

  async check(): Promise<{ isReady: boolean; result: HealthCheckResult }> {
    const { log, redis } = this.stores;
    const probe =
      (name: string, call: () => Promise<unknown>, failed: 'down' | 'degraded') =>
      (): Promise<HealthIndicatorResult> =>
        call().then(
          () => ({ [name]: { status: 'up' } }),
          (error: unknown) => ({ [name]: { status: failed, message: (error as Error).message } }),
        );
    try {
      const result = await this.health.check([
        () => ({ instance: { status: this.draining ? 'down' : 'up' } }),
        probe('eventLog', () => log.lastRevision('readiness'), 'down'),
        ...(redis ? [probe('redis', () => redis.use((client) => client.ping()), 'degraded')] : []),
      ]);
      return { isReady: true, result };
    } catch (error) {
      if (!(error instanceof ServiceUnavailableException)) throw error;
      return { isReady: false, result: error.getResponse() as HealthCheckResult };
    }
  }
}
