import {
  checkAppendSize,
  type AppendResult,
  type EventLog,
  type FeedPage,
  type NewRecord,
  type OnWrite,
  type RecordEdits,
  type RecordHead,
  type RecordPayload,
} from '../event-log.js';
import { CurrentGenerations } from './current-generations.js';
import { Directory } from './directory.js';
import { Feed } from './feed.js';
import { isInternal, parseName } from './generations.js';
import { Mover } from './mover.js';
import type { Streams } from './streams.js';

const headOf = ({ revision, header }: RecordHead): RecordHead => ({ revision, header });

/** The event log on EventStoreDB. It shows the generations of each stream as one stream. */
export class EsdbEventLog implements EventLog {
  private readonly current: CurrentGenerations;
  private readonly all: Feed;
  private readonly mover: Mover;

  constructor(private readonly streams: Streams) {
    const directory = new Directory(streams);
    this.current = new CurrentGenerations(streams, directory);
    this.all = new Feed(streams, this.current);
    this.mover = new Mover(streams, directory, this.current, this.all);
  }

  identity(): Promise<string> {
    return this.streams.identity();
  }

  async append(
    stream: string,
    expected: number,
    records: readonly NewRecord[],
  ): Promise<AppendResult> {
    checkAppendSize(records);
    return this.current.append(stream, expected, records);
  }

  async read(stream: string, from: number, limit: number): Promise<RecordHead[]> {
    return (await this.current.read(stream, from, limit)).map(headOf);
  }

  async fetch(stream: string, revisions: readonly number[]): Promise<RecordPayload[]> {
    const records = await this.current.fetch(stream, revisions);
    return records.map(({ revision, payload }) => ({ revision, payload }));
  }

  async fetchHeads(stream: string, revisions: readonly number[]): Promise<RecordHead[]> {
    return (await this.current.fetchHeads(stream, revisions)).map(headOf);
  }

  lastRevision(stream: string): Promise<number> {
    return this.current.lastRevision(stream);
  }

  feed(prefix: string, cursor: string | undefined, limit: number): Promise<FeedPage> {
    return this.all.page(prefix, cursor, limit);
  }

  shareBefore(cursor: string): Promise<number> {
    return this.streams.shareBefore(cursor);
  }

  watch(prefix: string, onWrite: OnWrite, signal: AbortSignal): Promise<void> {
    return this.streams.watch(
      prefix,
      (written) => {
        if (!written) onWrite(undefined);
        else if (!isInternal(written)) onWrite(parseName(written.stream).stream);
      },
      signal,
    );
  }

  truncate(stream: string, revision: number): Promise<void> {
    return this.mover.truncate(stream, revision);
  }

  overwrite(stream: string, edits: RecordEdits): Promise<void> {
    return this.mover.overwrite(stream, edits);
  }

  close(): Promise<void> {
    this.streams.close();
    return Promise.resolve();
  }
}
