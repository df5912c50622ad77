import {
  Injectable,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
} from '@nestjs/common';
import { applyIdleRule, type IdleRule } from '#domain';
import { idleSessions } from '#projections';
import { SERVER } from '../platform/cqrs/bus.js';
import { Engine } from '../platform/storage/engine.js';
import { Periodic } from '../platform/operations/periodic.js';
import { logFailure } from '../platform/operations/logger.js';
import { Settings } from '../platform/settings/settings.js';

const HOUR_MS = 3_600_000;
const PER_SWEEP = 100;

/** Applies `retainFor` and `digestAfter`. */
@Injectable()
export class IdleSessions implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly sweep = new Periodic('Looking for idle sessions', async () => {
    await this.apply('retainFor', PER_SWEEP);
    const now = Date.now();
    this.digestTimes = this.digestTimes.filter((time) => now - time < HOUR_MS);
    const { llm, digestsPerHour } = this.settings;
    const allowed = llm ? digestsPerHour - this.digestTimes.length : Infinity;
    const asked = await this.apply('digestAfter', Math.min(allowed, PER_SWEEP));
    if (llm) this.digestTimes.push(...Array<number>(asked).fill(now));
  });
  /** Many sessions fall idle together after a bulk load or a long stop, and each digest is paid for. */
  private digestTimes: number[] = [];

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

  /** Gives the number of sessions that it applied to. */
  private async apply(rule: IdleRule, limit: number): Promise<number> {
    const { catalog, sessions } = this.engine;
    const { instance } = this.settings;
    const keys = await catalog.query((view) =>
      idleSessions(view, rule, { defaults: instance.defaults, now: Date.now(), limit }),
    );
    let applied = 0;
    for (const key of keys) {
      if (this.sweep.isStopped) break;
      try {
        const { events } = await sessions.execute(key, SERVER, (change) =>
          applyIdleRule(change, rule, instance),
        );
        if (events.length > 0) applied++;
      } catch (error) {
        logFailure(`Applying ${rule}`, error);
      }
    }
    return applied;
  }
}
