import { setTimeout as sleep } from 'node:timers/promises';
import type { Position, RecordedEvent } from '@eventstore/db-client';
import pLimit from 'p-limit';
import { LogError, NO_STREAM, type AppendResult, type NewRecord } from '../event-log.js';
import type { EsdbAddress } from './address.js';
import { Connection, type CallKind } from './connection.js';
import type { Origin } from './origin.js';
import {
  jsonEvent,
  toEvent,
  toHead,
  toRecord,
  type StoredHead,
  type StoredRecord,
} from './records.js';

const LAST = { direction: 'backwards', maxCount: 1 } as const;
/** Wanted revisions up to this far apart are read in one call, since an extra call costs about as much as 12 events. */
const MAX_GAP_TO_READ = 12;
const READS_AT_ONCE = 8;
const RESUBSCRIBE_MS = 200;

function runsOf(revisions: readonly number[]): { first: number; last: number }[] {
  const runs: { first: number; last: number }[] = [];
  for (const revision of revisions) {
    const run = runs.at(-1);
    if (run && revision - run.last <= MAX_GAP_TO_READ) run.last = revision;
    else runs.push({ first: revision, last: revision });
  }
  return runs;
}

/** Builds a cursor from an event's position in `$all` and its id. The id reveals a cursor from before a backup restore. */
export const cursorAt = ({ id, position }: { id: string; position?: Position }): string =>
  `${position?.commit ?? 0}:${position?.prepare ?? 0}:${id}`;

export function parseCursor(cursor: string): Origin {
  const [, commit, prepare, id] = /^(\d+):(\d+):(.+)$/.exec(cursor) ?? [];
  if (!commit || !prepare || !id) throw LogError.unknownCursor();
  return { id, position: { commit: BigInt(commit), prepare: BigInt(prepare) } };
}

type FeedRecord = StoredHead & { readonly stream: string };

export interface AllPage {
  readonly records: readonly FeedRecord[];
  /** The cursors before and after the page. */
  readonly start: string;
  readonly cursor: string;
  readonly atEnd: boolean;
}

/** The streams of one namespace, as EventStoreDB has them. A stream of the log may be several of these: see generations.ts. */
export class Streams {
  private readonly connection: Connection;
  private readonly prefix: string;

  constructor(address: EsdbAddress, namespace: string) {
    this.prefix = `${namespace}.`;
    this.connection = new Connection(address, `${this.prefix}origin`);
  }

  identity(): Promise<string> {
    return this.connection.identity();
  }

  append(stream: string, expected: number, records: readonly NewRecord[]): Promise<AppendResult> {
    const events = records.map(toEvent);
    return this.connection.use('write', ({ driver }) =>
      driver.append(this.prefix + stream, expected, events),
    );
  }

  read(stream: string, from: number, limit: number): Promise<StoredHead[]> {
    return this.forwards('read', stream, from, limit, toHead);
  }

  readWhole(stream: string, from: number, limit: number): Promise<StoredRecord[]> {
    return this.forwards('bodies', stream, from, limit, toRecord);
  }

  fetch(stream: string, revisions: readonly number[]): Promise<StoredRecord[]> {
    return this.at('bodies', stream, revisions, toRecord);
  }

  fetchHeads(stream: string, revisions: readonly number[]): Promise<StoredHead[]> {
    return this.at('read', stream, revisions, toHead);
  }

  async last(stream: string): Promise<StoredHead | undefined> {
    const event = await this.lastEvent(this.prefix + stream);
    return event && toHead(event);
  }

  /** Reads up to `limit` events of `$all`, and returns those of this namespace. */
  feed(cursor: string | undefined, limit: number): Promise<AllPage> {
    const keep = (event: RecordedEvent) => ({
      cursor: cursorAt(event),
      records: event.streamId.startsWith(this.prefix)
        ? [{ ...toHead(event), stream: event.streamId.slice(this.prefix.length) }]
        : [],
    });
    return this.connection.use('read', async ({ driver, origin }) => {
      const start = cursor ?? cursorAt(origin);
      const { position } = parseCursor(start);
      const read = await driver.readAll({ fromPosition: position, maxCount: limit + 1 }, keep);
      // A valid cursor's own event comes first in the read, unless EventStoreDB has since scavenged (deleted) that event.
      const first = read[0]?.cursor;
      const isFromThisLog =
        first !== undefined &&
        (first === start || parseCursor(first).position.commit > position.commit);
      if (!isFromThisLog) throw LogError.unknownCursor();
      const events = first === start ? read.slice(1) : read.slice(0, limit);
      return {
        records: events.flatMap(({ records }) => records),
        start,
        cursor: events.at(-1)?.cursor ?? start,
        atEnd: read.length <= limit,
      };
    });
  }

  shareBefore(cursor: string): Promise<number> {
    return this.connection.use('read', async ({ driver, origin }) => {
      const [end = cursor] = await driver.readAll({ ...LAST, fromPosition: 'end' }, cursorAt);
      const bytesTo = (place: string): number =>
        Number(parseCursor(place).position.commit - origin.position.commit);
      return bytesTo(cursor) < bytesTo(end) ? bytesTo(cursor) / bytesTo(end) : 1;
    });
  }

  /** Reports writes through one subscription for all streams, because a connection carries at most 100 calls at a time. */
  async watch(
    prefix: string,
    onWrite: (written: { stream: string; type: string } | undefined) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const notify = (event: RecordedEvent | undefined): void =>
      onWrite(event && { stream: event.streamId.slice(this.prefix.length), type: event.type });
    while (!signal.aborted) {
      const link = await this.connection.link().catch(() => undefined);
      await link?.driver.subscribe(this.prefix + prefix, notify, [signal, link.lost.signal]);
      await sleep(RESUBSCRIBE_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  /** Truncates by setting `$tb` in the stream's metadata. Deleting a stream, even softly, makes reuse unsafe. */
  async truncate(stream: string, revision: number): Promise<void> {
    const before = Math.min(revision, (await this.last(stream))?.revision ?? NO_STREAM);
    const metastream = `$$${this.prefix}${stream}`;
    for (;;) {
      // The metadata stream is read directly, because the driver's method for that returns a wrong revision.
      const last = await this.lastEvent(metastream);
      const metadata = (last?.data ?? {}) as { $tb?: number };
      if ((metadata.$tb ?? 0) >= before) return;
      const event = jsonEvent('$metadata', { ...metadata, $tb: before });
      const result = await this.connection.use('write', ({ driver }) =>
        driver.append(metastream, Number(last?.revision ?? NO_STREAM), [event]),
      );
      if (result === 'appended') return;
    }
  }

  close(): void {
    this.connection.close();
  }

  private async at<Kept>(
    kind: CallKind,
    stream: string,
    revisions: readonly number[],
    keep: (event: RecordedEvent) => Kept,
  ): Promise<Kept[]> {
    const wanted = new Set(revisions);
    const runs = await pLimit(READS_AT_ONCE).map(runsOf(revisions), ({ first, last }) =>
      this.forwards(kind, stream, first, last - first + 1, (event) => {
        // A read that starts in a truncated range begins after that range, so it can run past `last`.
        const revision = Number(event.revision);
        return revision <= last && wanted.has(revision) ? [keep(event)] : [];
      }),
    );
    return runs.flat().flat();
  }

  private forwards<Kept>(
    kind: CallKind,
    stream: string,
    from: number,
    maxCount: number,
    keep: (event: RecordedEvent) => Kept,
  ): Promise<Kept[]> {
    return this.connection.use(kind, ({ driver }) =>
      driver.readStream(this.prefix + stream, { fromRevision: BigInt(from), maxCount }, keep),
    );
  }

  private async lastEvent(name: string): Promise<RecordedEvent | undefined> {
    const [last] = await this.connection.use('last', ({ driver }) =>
      driver.readStream(name, { ...LAST, fromRevision: 'end' }, (event) => event),
    );
    return last;
  }
}
