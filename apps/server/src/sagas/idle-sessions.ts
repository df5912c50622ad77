import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import type { IdleRule } from '#domain';
import { Catalog, idleSessions } from '#projections';
import { ApplyIdleRule } from '../features/sessions/sessions.commands.js';
import { fromServer } from '../platform/cqrs/bus.js';
import { logFailure } from '../platform/operations/logger.js';
import { Sweeper } from '../platform/operations/sweeper.js';
import { Settings } from '../platform/settings/settings.js';

const HOUR_MS = 3_600_000;
const PER_SWEEP = 100;

/** Applies the policy's rules `retainFor` and `digestAfter` to sessions that nobody has written to for that long. */
@Injectable()
export class IdleSessions extends Sweeper {
  /** The times of the last hour's digest requests. They are capped, because each costs money and many can be due at once. */
  private digestTimes: number[] = [];

  constructor(
    private readonly catalog: Catalog,
    private readonly commands: CommandBus,
    settings: Settings,
  ) {
    super('Looking for idle sessions', settings);
  }

  protected async sweep(): Promise<void> {
    await this.apply('retainFor', PER_SWEEP);
    const now = Date.now();
    this.digestTimes = this.digestTimes.filter((time) => now - time < HOUR_MS);
    const { llm, digestsPerHour } = this.settings;
    const allowed = llm ? digestsPerHour - this.digestTimes.length : Infinity;
    const asked = await this.apply('digestAfter', Math.min(allowed, PER_SWEEP));
    if (llm) this.digestTimes.push(...Array<number>(asked).fill(now));
  }

  /** Returns the number of sessions that the rule was applied to. */
  private async apply(rule: IdleRule, limit: number): Promise<number> {
    const { defaults } = this.settings.instance;
    const keys = await this.catalog.query(
      (view) => idleSessions(view, rule, { defaults, now: Date.now(), limit }),
      { maxWaitMs: Infinity },
    );
    let applied = 0;
    for (const key of keys) {
      if (this.stopping.signal.aborted) break;
      try {
        if (await this.commands.execute(new ApplyIdleRule(fromServer(key, rule)))) applied++;
      } catch (error) {
        logFailure(`Applying ${rule}`, error);
      }
    }
    return applied;
  }
}
