import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { LogError, NO_STREAM, type AppendResult, type NewRecord } from '../event-log.js';
import type { Directory } from './directory.js';
import { asInLog, FIRST_GENERATION, isSeal, nameOf, type Generation } from './generations.js';
import type { StoredHead, StoredRecord } from './records.js';
import type { Streams } from './streams.js';

const STREAMS_REMEMBERED = 20_000;
const APPENDS_BETWEEN_CHECKS = 100;
const MIN_PAUSE_MS = 50;

/** What this process last knew of a stream. */
interface Known {
  readonly generation: Generation;
  /** The highest revision seen in the generation. Its seal, if it has one by now, comes later. */
  seen: number;
  appends: number;
}

/**
 * Reads and appends in the current generation of each stream. A call that carries on from the records already seen
 * would meet the seal if there were one, so it needs no check. After any other call, the directory is asked.
 */
export class CurrentGenerations {
  private readonly known = new LRUCache<string, Known>({ max: STREAMS_REMEMBERED });

  constructor(
    private readonly streams: Streams,
    private readonly directory: Directory,
  ) {}

  async append(
    stream: string,
    expected: number,
    records: readonly NewRecord[],
  ): Promise<AppendResult> {
    for (;;) {
      const known = this.knownOf(stream);
      // The record at `expected` might be a seal, and EventStoreDB would append after it.
      if (expected > known.seen) {
        if (expected > (await this.lastRevision(stream))) return 'conflict';
        continue;
      }
      const { generation } = known;
      if (expected < generation.base - 1) return 'conflict';
      if (++known.appends % APPENDS_BETWEEN_CHECKS === 0) await this.giveWayToMove(stream);
      const name = nameOf(stream, generation);
      if ((await this.streams.append(name, expected - generation.base, records)) === 'appended') {
        known.seen = Math.max(known.seen, expected + records.length);
        return 'appended';
      }
      const { current, candidates } = await this.directory.read(stream);
      if (current.number !== generation.number) this.remember(stream, current);
      else if (candidates.length === 0 || (await this.lastRevision(stream)) !== expected)
        return 'conflict';
      // Otherwise the conflict was with a write that cannot be read yet, which may be a seal.
    }
  }

  read(stream: string, from: number, limit: number): Promise<StoredHead[]> {
    return this.readCurrent(
      stream,
      (name, base) => this.streams.read(name, Math.max(from - base, 0), limit),
      ([first], seen) => (first?.revision ?? from) <= seen + 1,
    );
  }

  fetch(stream: string, revisions: readonly number[]): Promise<StoredRecord[]> {
    return this.fetchCurrent(stream, revisions, (name, wanted) => this.streams.fetch(name, wanted));
  }

  fetchHeads(stream: string, revisions: readonly number[]): Promise<StoredHead[]> {
    return this.fetchCurrent(stream, revisions, (name, wanted) =>
      this.streams.fetchHeads(name, wanted),
    );
  }

  async last(stream: string): Promise<StoredHead | undefined> {
    const [last] = await this.readCurrent(
      stream,
      (name) => this.streams.last(name).then((record) => (record ? [record] : [])),
      ([record], seen) => (record ? record.revision <= seen + 1 : seen === NO_STREAM),
    );
    return last;
  }

  async lastRevision(stream: string): Promise<number> {
    return (await this.last(stream))?.revision ?? NO_STREAM;
  }

  private fetchCurrent<Stored extends StoredHead>(
    stream: string,
    revisions: readonly number[],
    fetch: (name: string, revisions: number[]) => Promise<Stored[]>,
  ): Promise<Stored[]> {
    return this.readCurrent(
      stream,
      (name, base) =>
        fetch(
          name,
          revisions.map((revision) => revision - base).filter((revision) => revision >= 0),
        ),
      (found, seen) => found.length === revisions.length && (revisions.at(-1) ?? 0) <= seen + 1,
    );
  }

  /** Repeats a read until its generation was the current one. `isCertain` says whether the records found prove that. */
  private async readCurrent<Stored extends StoredHead>(
    stream: string,
    read: (name: string, base: number) => Promise<Stored[]>,
    isCertain: (found: readonly Stored[], seen: number) => boolean,
  ): Promise<Stored[]> {
    for (;;) {
      const known = this.knownOf(stream);
      const { generation, seen } = known;
      const stored = await read(nameOf(stream, generation), generation.base);
      const found = stored.map((record) => asInLog(record, generation));
      const isSealed = found.some(isSeal);
      if (isSealed || !isCertain(found, seen)) {
        const { current } = await this.directory.read(stream);
        if (current.number !== generation.number) {
          this.remember(stream, current);
          continue;
        }
        if (isSealed)
          throw new LogError(
            'unreadable',
            'A stream has moved, and the list of its generations is damaged.',
          );
      }
      known.seen = Math.max(known.seen, found.at(-1)?.revision ?? NO_STREAM);
      return found;
    }
  }

  /**
   * Pauses if the stream is being moved. To finish, the mover has to read the last records, copy them and append the
   * seal, and must try again if anything is appended in between. A writer that never paused could keep it from
   * finishing. The pause is a multiple of the time that one call has just taken, so that those calls fit into it.
   */
  private async giveWayToMove(stream: string): Promise<void> {
    const start = Date.now();
    const { candidates } = await this.directory.read(stream);
    if (candidates.length > 0) await sleep(MIN_PAUSE_MS + 4 * (Date.now() - start));
  }

  private knownOf(stream: string): Known {
    return this.known.get(stream) ?? this.remember(stream, FIRST_GENERATION);
  }

  private remember(stream: string, generation: Generation): Known {
    const known = { generation, seen: generation.base - 1, appends: 0 };
    this.known.set(stream, known);
    return known;
  }
}
