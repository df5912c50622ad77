import { Problem, type SessionEvent } from '#domain';
import { LogError, type EventLog } from '#event-log';
import { Chunks, MissingData } from './chunks.js';
import { EventReader } from './event-reader.js';
import { toProblem } from './session-repository.js';
import { SESSION_STREAMS } from './streams.js';

const PAGE = 1000;

export interface FeedEvent {
  /** Stands for the session, whose key only its `SessionCreated` and `SessionDeleted` hold. */
  readonly stream: string;
  readonly event: SessionEvent;
}

export interface EventPage {
  readonly events: readonly FeedEvent[];
  readonly cursor: string | undefined;
  readonly atEnd: boolean;
  /** The cursor was from another log, so this page starts from the beginning. */
  readonly restarted: boolean;
}

/** The events of all sessions in the order of their writing, for projections. */
export class EventFeed {
  private readonly reader: EventReader;

  constructor(private readonly log: EventLog) {
    this.reader = new EventReader(log, new Chunks(log));
  }

  async after(cursor: string | undefined): Promise<EventPage> {
    try {
      return { ...(await this.page(cursor)), restarted: false };
    } catch (error) {
      if (!(error instanceof LogError && error.kind === 'unknown_cursor')) throw toProblem(error);
      return { ...(await this.after(undefined)), restarted: true };
    }
  }

  private async page(after: string | undefined): Promise<Omit<EventPage, 'restarted'>> {
    const { records, cursor, atEnd } = await this.log.feed(SESSION_STREAMS, after, PAGE);
    const events: FeedEvent[] = [];
    for (const record of records) {
      try {
        events.push({ stream: record.stream, event: (await this.reader.decode(record)).event });
      } catch (error) {
        // One session that is being deleted, or cannot be read, must not stop the lists of all the
        // others. Reading that session reports what is wrong with it.
        if (!(error instanceof MissingData || error instanceof Problem)) throw error;
      }
    }
    return { events, cursor, atEnd };
  }
}
