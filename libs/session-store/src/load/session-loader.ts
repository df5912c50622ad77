import {
  checkSessionKey,
  confine,
  detailsOf,
  evolveCommit,
  Problem,
  revisionOf,
  sessionNotFound,
  type KeyedRequest,
  type Session,
} from '#domain';
import { MissingData } from '../records/chunks.js';
import { damaged } from '../records/envelope.js';
import { rethrowAsProblem, toProblem } from '../records/log-problems.js';
import type { RecordReader } from '../records/record-reader.js';
import { sessionStream } from '../records/streams.js';
import { emptyHead, headAfter, MAX_UNSAVED_BYTES, type Head } from '../snapshots/head.js';
import { retryIfSnapshotLost } from '../snapshots/stored-objects.js';
import { commitsFrom } from './commits.js';
import { outlineAfter } from './outline.js';
import type { SessionCache } from './session-cache.js';

/** The error for a session whose import is incomplete. It could show jobs or side effects as open that later events end. */
export const stillImporting = (): Problem =>
  new Problem(
    'unavailable',
    'The session is being imported from a bundle. If that was cut short, import the bundle again. Deleting the session also ends it, but the bundle then needs another key.',
  );

/** Which session to read. `confinedTo` is set if the reader may see only that one branch. */
export interface SessionReach {
  readonly key: string;
  readonly confinedTo?: string;
}

/** Loads a session from the cache, and applies the events that the log has beyond that. */
export class SessionLoader {
  private readonly loading = new Map<string, Promise<Head>>();

  constructor(
    private readonly reader: RecordReader,
    private readonly cache: SessionCache,
  ) {}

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
    if (!this.known(key)) await this.loading.get(key);
    if (this.known(key)) return this.upToDate(key);

    const load = this.upToDate(key);
    this.loading.set(key, load);
    try {
      return await load;
    } finally {
      this.loading.delete(key);
    }
  }

  /** The session as this process last saw it, or undefined if it is not loaded. */
  known(key: string): Head | undefined {
    return this.cache.inMemory(key);
  }

  /** As much of the current session as its deletion needs. Giving an `earlier` outline saves reading those events again. */
  outline(key: string, request?: KeyedRequest, earlier?: Head): Promise<Head> {
    return outlineAfter(this.reader, earlier ?? this.known(key) ?? emptyHead(key), request);
  }

  private upToDate(key: string): Promise<Head> {
    return retryIfSnapshotLost(async () => {
      let head = await this.catchUp(this.known(key) ?? (await this.lastSaved(key)));
      while (!head) head = await this.catchUp(await this.lastSaved(key));
      this.cache.remember(head);
      return head;
    });
  }

  private async lastSaved(key: string): Promise<Head> {
    return (await this.cache.onDisk(key)) ?? emptyHead(key);
  }

  /** Applies the log's later events. Returns undefined if another load has saved the session, and is now the one to go on from. */
  private async catchUp(known: Head): Promise<Head | undefined> {
    const stream = sessionStream(known.session.key);
    let head = known;
    for await (const commit of commitsFrom(this.reader, stream, revisionOf(known.session) + 1)) {
      const { events, request, characters } = commit;
      if (head.snapshot && events[0]?.type === 'SessionDeleted')
        await this.cache.snapshots.drop({ id: head.snapshot.objects.id });
      const session = evolveCommit(head.session, events, request);
      head = headAfter(head, { ...commit, session }, events, characters);
      if (head.unsaved.bytes < MAX_UNSAVED_BYTES) continue;
      const saved = await this.cache.save(head);
      if (!saved) return undefined;
      head = saved;
    }
    return head;
  }
}
