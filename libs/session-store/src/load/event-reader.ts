import { checkSessionKey, revisionOf, sessionNotFound, type Session } from '#domain';
import type { EventLog, RecordHead } from '#event-log';
import { MissingData } from '../records/chunks.js';
import { rethrowAsProblem } from '../records/log-problems.js';
import { letOthersRun } from '../records/pacing.js';
import type { RecordReader, StoredEvent } from '../records/record-reader.js';
import { sessionStream } from '../records/streams.js';
import type { SessionLoader } from './session-loader.js';
import { verifyStream, type Verification } from './verify.js';

export class EventReader {
  constructor(
    private readonly log: EventLog,
    private readonly records: RecordReader,
    private readonly loader: SessionLoader,
  ) {}

  /** The events at these revisions, without loading the session. Any that a deletion has removed are left out. */
  at(key: string, revisions: readonly number[]): Promise<StoredEvent[]> {
    return this.decoded(this.log.fetchHeads(sessionStream(key), revisions));
  }

  /** Up to `limit` events from a revision on, without loading the session. */
  from(key: string, revision: number, limit: number): Promise<StoredEvent[]> {
    return this.decoded(this.log.read(sessionStream(key), revision, limit));
  }

  /** Yields the events of `session` from a revision on, leaving out those before its last deletion. */
  async *of(session: Session, from: number): AsyncGenerator<StoredEvent> {
    let next = Math.max(from, session.deletions.at(-1)?.revision ?? 0);
    try {
      for await (const page of this.records.pages(sessionStream(session.key), next)) {
        for (const record of page) {
          if (next > revisionOf(session)) return;
          if (record.revision !== next++) throw new MissingData();
          yield await this.records.decode(record);
          await letOthersRun();
        }
      }
    } catch (error) {
      throw await this.loader.explainFailure(session, error);
    }
  }

  async verify(key: string): Promise<Verification> {
    checkSessionKey(key);
    const verdict = await verifyStream(this.records, sessionStream(key)).catch(rethrowAsProblem);
    if (!verdict) throw sessionNotFound(key);
    return verdict;
  }

  private decoded(read: Promise<RecordHead[]>): Promise<StoredEvent[]> {
    return read.then((records) => this.records.decodeAll(records)).catch(rethrowAsProblem);
  }
}
