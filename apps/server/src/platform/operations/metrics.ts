import { Injectable } from '@nestjs/common';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { JOB_STATUS_AFTER, type SessionEvent } from '#domain';
import { Settings } from '../settings/settings.js';

const PREFIX = 'anabranch_';

@Injectable()
export class Metrics {
  readonly registry = new Registry();

  readonly commandSeconds = new Histogram({
    name: `${PREFIX}command_duration_seconds`,
    help: 'How long commands took, by their outcome: ok, or the code of the refusal.',
    labelNames: ['command', 'outcome'],
    buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10],
    registers: [this.registry],
  });
  readonly conflicts = this.counter(
    'append_conflicts',
    'Appends that another instance got in before.',
  );
  readonly viewReads = this.counter(
    'view_reads',
    'Windows and bodies asked of Redis.',
    'view',
    'result',
  );
  readonly droppedFollowers = this.counter(
    'followers_dropped',
    'Readers of live events that were too slow.',
  );
  private readonly appends = this.counter(
    'appends',
    'Appends of events, each of one or more commands.',
  );
  private readonly events = this.counter('events', 'Events stored.');
  private readonly jobs = this.counter(
    'job_transitions',
    'Times that a job was given a status.',
    'status',
  );

  constructor({ isServer }: Settings) {
    if (isServer) collectDefaultMetrics({ register: this.registry });
  }

  countAppend(events: readonly SessionEvent[]): void {
    this.appends.inc();
    this.events.inc(events.length);
    for (const { type } of events) {
      const status = JOB_STATUS_AFTER[type];
      if (status) this.jobs.inc({ status });
    }
  }

  gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({
      name: PREFIX + name,
      help,
      registers: [],
      collect: () => gauge.set(read()),
    });
    this.registry.registerMetric(gauge);
  }

  private counter<Label extends string>(
    name: string,
    help: string,
    ...labelNames: Label[]
  ): Counter<Label> {
    return new Counter({
      name: `${PREFIX}${name}_total`,
      help,
      labelNames,
      registers: [this.registry],
    });
  }
}
