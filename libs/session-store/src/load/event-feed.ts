import { Problem } from '#domain';
import { LogError, type EventLog, type OnWrite } from '#event-log';
import { Chunks, MissingData } from '../records/chunks.js';
import type { Envelope } from '../records/envelope.js';
import { rethrowAsProblem, toProblem } from '../records/log-problems.js';
import { RecordReader, type StoredEvent } from '../records/record-reader.js';
import { SESSION_STREAMS } from '../records/streams.js';

const PAGE = 1000;

export interface FeedEvent {
  /** Identifies the session, because only `SessionCreated` and `SessionDeleted` events contain its key. */
  readonly stream: string;
  readonly event: Envelope;
}

export interface EventPage {
  readonly events: readonly FeedEvent[];
  readonly cursor: string | undefined;
  readonly atEnd: boolean;
  /** True if the cursor was from another log, so that this page starts from the beginning. */
  readonly restarted: boolean;
}

const withImportedKey = ({ event, frame: { key } }: StoredEvent): Envelope =>
  key === undefined ? event : ({ ...event, data: { ...event.data, key } } as Envelope);

/** The events of all sessions in the order of their writing, for projections. */
export class EventFeed {
  private readonly reader: RecordReader;

  constructor(private readonly log: EventLog) {
    this.reader = new RecordReader(log, new Chunks(log));
  }

  identity(): Promise<string> {
    return this.log.identity().catch(rethrowAsProblem);
  }

  shareBefore(cursor: string): Promise<number> {
    return this.log.shareBefore(cursor).catch(rethrowAsProblem);
  }

  watch(onWrite: OnWrite, signal: AbortSignal): Promise<void> {
    return this.log.watch(SESSION_STREAMS, onWrite, signal);
  }

  /** Returns the page after a cursor. A page never ends in the middle of a command's events. */
  async after(cursor: string | undefined): Promise<EventPage> {
    try {
      let page = await this.page(cursor, PAGE);
      const events = [...page.events];
      while (!page.atEnd && page.events.length > 0 && !page.events.at(-1)?.event.end) {
        page = await this.page(page.cursor, 1);
        events.push(...page.events);
      }
      return { ...page, events, restarted: false };
    } catch (error) {
      const isForeign = error instanceof LogError && error.kind === 'unknown_cursor';
      if (!isForeign || cursor === undefined) throw toProblem(error);
      return { ...(await this.after(undefined)), restarted: true };
    }
  }

  private async page(
    after: string | undefined,
    limit: number,
  ): Promise<Omit<EventPage, 'restarted'>> {
    const { records, cursor, atEnd } = await this.log.feed(SESSION_STREAMS, after, limit);
    const events: FeedEvent[] = [];
    for (const record of records) {
      try {
        events.push({
          stream: record.stream,
          event: withImportedKey(await this.reader.decode(record)),
        });
      } catch (error) {
        // Skip the event, so that one deleted or unreadable session does not stop the catalog for all the others.
        // Reading that session directly reports the error.
        if (!(error instanceof MissingData || error instanceof Problem)) throw error;
      }
    }
    return { events, cursor, atEnd };
  }
}
