import { setImmediate as nextTurn } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import {
  checkSessionKey,
  confine,
  detailsOf,
  emptySession,
  evolveCommit,
  Problem,
  revisionOf,
  sessionNotFound,
  type Session,
  type SessionEvent,
} from '#domain';
import { MissingData } from '../records/chunks.js';
import { damaged, FILLER, NO_HASH } from '../records/envelope.js';
import { rethrowAsProblem, toProblem } from '../records/log-problems.js';
import type { RecordReader } from '../records/record-reader.js';
import { sessionStream } from '../records/streams.js';

/** The most sessions in the cache. Only small ones reach this before the byte limit, and they reload in milliseconds. */
const MAX_SESSIONS = 1000;

/** A load yields to the event loop after this many entries, because one page of records can hold a million. */
const ENTRIES_PER_TURN = 1000;

/** A session, and the hash that its next event is chained to. */
export interface Head {
  readonly session: Session;
  readonly hash: string;
  /** Set while only part of a bundle has been imported. */
  readonly isPartial?: true;
}

/** The error for a session whose import is incomplete. It could show jobs or side effects as open that later events end. */
export const stillImporting = (): Problem =>
  new Problem(
    'unavailable',
    'The session is being imported from a bundle. If that was cut short, import the bundle again. Deleting the session also ends it, but the bundle then needs another key.',
  );

/** Estimates a loaded session's memory from rough costs per session, per entry and per event. */
function heapBytes({ session }: Head): number {
  const events = revisionOf(session) - (session.deletions.at(-1)?.revision ?? -1);
  return 4000 + 500 * session.entries.size + 600 * events;
}

/** Which session to read. `confinedTo` is set if the reader may see only that one branch. */
export interface SessionReach {
  readonly key: string;
  readonly confinedTo?: string;
}

/** Loads sessions into a cache that is limited by size and number. A cached session catches up with the log before use. */
export class SessionLoader {
  private readonly heads: LRUCache<string, Head>;
  private readonly loading = new Map<string, Promise<Head>>();

  constructor(
    private readonly reader: RecordReader,
    maxBytes: number,
  ) {
    // A session larger than the cache counts as filling it, so that it is not reloaded for every command.
    const sizeCalculation = (head: Head): number => Math.min(heapBytes(head), maxBytes);
    this.heads = new LRUCache({ max: MAX_SESSIONS, maxSize: maxBytes, sizeCalculation });
  }

  /** The session as the reader may see it. Throws if there is no such session. */
  async load({ key, confinedTo }: SessionReach): Promise<Session> {
    const session = await this.peek(key);
    detailsOf(session);
    return confine(session, confinedTo);
  }

  /** The key's session, even if it has been deleted or never existed. */
  async peek(key: string): Promise<Session> {
    return (await this.head(key)).session;
  }

  async head(key: string): Promise<Head> {
    checkSessionKey(key);
    return this.current(key).catch(rethrowAsProblem);
  }

  /** Turns a failure to read a session's records into a problem. Missing records mean a deletion, or damage. */
  async explainFailure(session: Session, error: unknown): Promise<unknown> {
    if (!(error instanceof MissingData)) return toProblem(error);
    const { deletions } = await this.peek(session.key);
    const deletedMeanwhile = deletions.length > session.deletions.length;
    return deletedMeanwhile
      ? sessionNotFound(session.key)
      : damaged('some of its bytes are missing');
  }

  /** The session with every commit that was acknowledged, by any process, before this call. */
  async current(key: string): Promise<Head> {
    // Wait for a load in progress, to avoid doing it twice. Then catch up, because it may have missed a commit.
    const known = this.heads.get(key) ?? (await this.loading.get(key));
    if (known) return this.catchUp(known);

    const load = this.catchUp({ session: emptySession(key), hash: NO_HASH });
    this.loading.set(key, load);
    try {
      return await load;
    } finally {
      this.loading.delete(key);
    }
  }

  /** The session as this process last saw it, or undefined if it is not loaded. */
  known(key: string): Head | undefined {
    return this.heads.get(key);
  }

  remember(head: Head): void {
    const { key } = head.session;
    const known = this.heads.peek(key);
    if (revisionOf(head.session) > (known ? revisionOf(known.session) : -1))
      this.heads.set(key, head);
  }

  private async catchUp(known: Head): Promise<Head> {
    let head = known;
    let next = revisionOf(known.session) + 1;
    let commit: SessionEvent[] = [];
    // The first missing revision. A gap is damage only if no deletion follows, since a deletion removes earlier events.
    let gapAt: number | undefined;
    let entriesAtLastTurn = known.session.entries.size;

    for await (const page of this.reader.pages(sessionStream(known.session.key), next)) {
      for (const record of page) {
        if (record.revision !== next) gapAt ??= next;
        next = record.revision + 1;
        if (record.header === FILLER) continue;
        const stored = await this.reader.decode(record).catch((error: unknown) => {
          if (error instanceof MissingData) return undefined;
          throw error;
        });
        if (!stored) gapAt ??= record.revision;
        else if (stored.event.type === 'SessionDeleted') [gapAt, commit] = [undefined, []];
        if (!stored || gapAt !== undefined) continue;

        const { event, hash, frame } = stored;
        commit.push(event);
        if (!event.end) continue;
        head = {
          session: evolveCommit(head.session, commit, event.request),
          hash,
          isPartial: frame.more,
        };
        commit = [];
        if (head.session.entries.size - entriesAtLastTurn < ENTRIES_PER_TURN) continue;
        entriesAtLastTurn = head.session.entries.size;
        await nextTurn();
      }
    }
    if (gapAt !== undefined) throw damaged(`revision ${gapAt} is missing`);
    this.remember(head);
    return head;
  }
}
