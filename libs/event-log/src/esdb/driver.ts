// All that knows the ways of @eventstore/db-client 6.2.1, whose version is pinned for that reason.

import {
  EventStoreDBClient,
  StreamNotFoundError,
  streamNameFilter,
  WrongExpectedVersionError,
  type BaseOptions,
  type EventData,
  type ReadAllOptions,
  type ReadStreamOptions,
  type RecordedEvent,
  type StreamingRead,
} from '@eventstore/db-client';
import { NO_STREAM, type AppendResult, type OnWrite } from '../event-log.js';
import type { EsdbAddress } from './address.js';

interface Internals {
  supports(): Promise<boolean>;
  getChannel(): Promise<{ close(): void }>;
}

/** What is kept of an event. The rest, which can be megabytes, is dropped as it arrives. */
type Keep<Kept> = (event: RecordedEvent) => Kept;

let channels = 0;

function connectionString({ scheme, hosts, options }: EsdbAddress): string {
  const all = {
    connectionName: 'anabranch',
    gossipTimeout: 1,
    maxDiscoverAttempts: 1,
    ...options,
    // gRPC shares a socket between channels with equal settings. A new channel must not inherit the
    // old one's, which may be frozen, or waiting out a back-off of up to two minutes.
    keepAliveInterval: Number(options.keepAliveInterval ?? 10_000) + (channels++ % 1000),
  };
  const query = Object.entries(all).map(([name, value]) => `${name}=${value}`);
  return `${scheme}://${hosts}?${query.join('&')}`;
}

/** One channel to a leader. Its methods throw the driver's errors, and none of them can hang. */
export class Driver {
  private readonly client: EventStoreDBClient;
  private readonly call: BaseOptions;

  constructor(private readonly address: EsdbAddress) {
    this.client = EventStoreDBClient.connectionString(connectionString(address));
    // This selects one call for each append. The shared batch stream has no deadline, and one
    // client's error there fails the appends of every client in the process.
    this.internals.supports = () => Promise.resolve(false);
    const { credentials, timeoutMs: deadline } = address;
    this.call = { requiresLeader: true, credentials, deadline };
  }

  private get internals(): Internals {
    return this.client as unknown as Internals;
  }

  async append(stream: string, expected: number, events: EventData[]): Promise<AppendResult> {
    const expectedRevision = expected === NO_STREAM ? 'no_stream' : BigInt(expected);
    try {
      await this.client.appendToStream(stream, events, { ...this.call, expectedRevision });
      return 'appended';
    } catch (error) {
      if (error instanceof WrongExpectedVersionError) return 'conflict';
      throw error;
    }
  }

  readStream<Kept>(
    stream: string,
    options: ReadStreamOptions,
    keep: Keep<Kept>,
    timeoutMs?: number,
  ): Promise<Kept[]> {
    const read = this.client.readStream(stream, { ...this.call, ...options });
    return this.collect(read, keep, timeoutMs);
  }

  readAll<Kept>(options: ReadAllOptions, keep: Keep<Kept>): Promise<Kept[]> {
    return this.collect(this.client.readAll({ ...this.call, ...options }), keep);
  }

  /** The driver gives a read no deadline, and ends a cancelled one as if it were complete. */
  private collect<Kept>(
    read: StreamingRead<{ event?: RecordedEvent }>,
    keep: Keep<Kept>,
    timeoutMs = this.address.timeoutMs,
  ): Promise<Kept[]> {
    return new Promise<Kept[]>((resolve, reject) => {
      const kept: Kept[] = [];
      const silence = setTimeout(() => {
        reject(new Error(`no answer within ${timeoutMs / 1000} seconds`));
        read.cancel().catch(() => undefined);
      }, timeoutMs);
      read
        .on('data', ({ event }) => {
          silence.refresh();
          if (event) kept.push(keep(event));
        })
        .on('end', () => {
          clearTimeout(silence);
          resolve(kept);
        })
        .on('error', (error) => {
          clearTimeout(silence);
          if (error instanceof StreamNotFoundError) resolve([]);
          else reject(error);
        });
    });
  }

  /** Resolves when the subscription ends, for whatever reason, or one of the signals is aborted. */
  async subscribe(prefix: string, onWrite: OnWrite, signals: AbortSignal[]): Promise<void> {
    if (signals.some(({ aborted }) => aborted)) return;
    const subscription = this.client.subscribeToAll({
      ...this.call,
      fromPosition: 'end',
      filter: streamNameFilter({ prefixes: [prefix], checkpointInterval: 100 }),
    });
    const ended = new AbortController();
    await new Promise((resolve) => {
      subscription
        .on('confirmation', () => onWrite(undefined))
        .on('data', ({ event }) => event && onWrite(event.streamId))
        .on('end', () => resolve(undefined))
        .on('error', resolve);
      for (const signal of signals)
        signal.addEventListener('abort', resolve, { signal: ended.signal });
    });
    ended.abort();
    await subscription.unsubscribe().catch(() => undefined);
  }

  /** Calls in flight go on, to their own end. The driver's `dispose` would leave the channel open. */
  close(): void {
    this.internals.getChannel().then(
      (channel) => channel.close(),
      () => undefined,
    );
  }
}
