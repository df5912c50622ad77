// This file and appends.ts use internals of @eventstore/db-client 6.2.1, which is why that version is pinned.

import {
  EventStoreDBClient,
  StreamNotFoundError,
  streamNameFilter,
  type BaseOptions,
  type ReadAllOptions,
  type ReadStreamOptions,
  type RecordedEvent,
  type StreamingRead,
} from '@eventstore/db-client';
import services, { type StreamsClient } from '@eventstore/db-client/generated/streams_grpc_pb.js';
import type { AppendResult } from '../event-log.js';
import type { EsdbAddress } from './address.js';
import { Appends } from './appends.js';
import { timedOut } from './failures.js';
import type { NewEvent } from './records.js';

interface Internals {
  getGRPCClient(service: typeof StreamsClient, purpose: string): Promise<StreamsClient>;
  callArguments(
    call: BaseOptions,
    options: { deadline: number },
  ): Parameters<StreamsClient['batchAppend']>;
  getChannel(): Promise<{ close(): void }>;
}

/** A function that extracts what the caller needs from an event, so that the rest, maybe megabytes, can be freed at once. */
type Keep<Kept> = (event: RecordedEvent) => Kept;

/** Called with each event of a subscription, and with undefined when the subscription starts. */
type OnEvent = (event: RecordedEvent | undefined) => void;

const MAX_EXTENSIONS = 10;

let channels = 0;

function connectionString({ scheme, hosts, options }: EsdbAddress): string {
  const all = {
    connectionName: 'anabranch',
    gossipTimeout: 1,
    maxDiscoverAttempts: 1,
    ...options,
    // A distinct interval gives each channel its own socket, since gRPC shares one between channels with equal
    // settings. The old socket may be frozen, or waiting out a back-off of up to two minutes.
    keepAliveInterval: Number(options.keepAliveInterval ?? 10_000) + (channels++ % 1000),
  };
  const query = Object.entries(all).map(([name, value]) => `${name}=${value}`);
  return `${scheme}://${hosts}?${query.join('&')}`;
}

/** One gRPC channel to a leader. Its methods throw the driver's errors, and none of them can hang. */
export class Driver {
  private readonly client: EventStoreDBClient;
  private readonly call: BaseOptions;
  private appends: Appends | undefined;
  private closed = false;
  private lastDataAt = 0;

  constructor(private readonly address: EsdbAddress) {
    this.client = EventStoreDBClient.connectionString(connectionString(address));
    this.call = { requiresLeader: true, credentials: address.credentials };
  }

  private get internals(): Internals {
    return this.client as unknown as Internals;
  }

  async append(
    stream: string,
    expected: number,
    events: readonly NewEvent[],
  ): Promise<AppendResult> {
    const streams = await this.internals.getGRPCClient(services.StreamsClient, 'append');
    if (!this.appends || this.appends.isBroken) {
      const call = streams.batchAppend(
        ...this.internals.callArguments(this.call, { deadline: Infinity }),
      );
      this.appends = new Appends(call, this.address.timeoutMs);
    }
    const result = this.appends.append(stream, expected, events);
    if (this.closed) this.appends.close();
    return result;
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

  /** Collects the events of a read, with a timeout. The driver has no timeout, and ends a cancelled read as if complete. */
  private collect<Kept>(
    read: StreamingRead<{ event?: RecordedEvent }>,
    keep: Keep<Kept>,
    timeoutMs = this.address.timeoutMs,
  ): Promise<Kept[]> {
    return new Promise<Kept[]>((resolve, reject) => {
      const kept: Kept[] = [];
      let extensions = 0;
      const idleTimer = setTimeout(() => {
        // If other reads are getting answers, the server is alive and this read is only queued, so wait longer.
        if (Date.now() - this.lastDataAt < timeoutMs / 2 && extensions++ < MAX_EXTENSIONS) {
          idleTimer.refresh();
          return;
        }
        reject(timedOut(timeoutMs));
        read.cancel().catch(() => undefined);
      }, timeoutMs);
      read
        .on('data', ({ event }) => {
          idleTimer.refresh();
          this.lastDataAt = Date.now();
          if (event) kept.push(keep(event));
        })
        .on('end', () => {
          clearTimeout(idleTimer);
          resolve(kept);
        })
        .on('error', (error) => {
          clearTimeout(idleTimer);
          if (error instanceof StreamNotFoundError) resolve([]);
          else reject(error);
        });
    });
  }

  /** Resolves when the subscription ends, for whatever reason, or one of the signals is aborted. */
  async subscribe(prefix: string, onEvent: OnEvent, signals: AbortSignal[]): Promise<void> {
    if (signals.some(({ aborted }) => aborted)) return;
    const subscription = this.client.subscribeToAll({
      ...this.call,
      fromPosition: 'end',
      filter: streamNameFilter({ prefixes: [prefix], checkpointInterval: 100 }),
    });
    const ended = new AbortController();
    await new Promise((resolve) => {
      subscription
        .on('confirmation', () => onEvent(undefined))
        .on('data', ({ event }) => event && onEvent(event))
        .on('end', () => resolve(undefined))
        .on('error', resolve);
      for (const signal of signals)
        signal.addEventListener('abort', resolve, { signal: ended.signal });
    });
    ended.abort();
    await subscription.unsubscribe().catch(() => undefined);
  }

  /** Closes the channel, which the driver's `dispose` would leave open. Calls in flight still run to their end. */
  close(): void {
    this.closed = true;
    this.appends?.close();
    this.internals.getChannel().then(
      (channel) => channel.close(),
      () => undefined,
    );
  }
}
