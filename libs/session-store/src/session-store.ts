import {
  checkSessionKey,
  confine,
  detailsOf,
  Problem,
  revisionOf,
  sessionNotFound,
  type BodyRef,
  type Caller,
  type Decision,
  type Entry,
  type Session,
} from '#domain';
import { LogError, type EventLog, type RecordHead } from '#event-log';
import { BundleImporter, type BundleImport, type BundleReport } from './bundles/import.js';
import { bundleOf } from './bundles/write.js';
import { Chunks, MissingData } from './records/chunks.js';
import { damaged } from './records/envelope.js';
import { EventReader, type StoredEvent } from './records/record-reader.js';
import { rethrowAsProblem, toProblem } from './records/log-problems.js';
import { SessionCache, stillImporting, type Head } from './load/session-loader.js';
import { SessionWriter, type Executed, type WriterOptions } from './write/session-writer.js';
import { States } from './bodies/states.js';
import { chunkStream, readsStream, sessionStream } from './records/streams.js';
import { TrimmedReads } from './bodies/trimmed-reads.js';
import { verifyStream, type Verification } from './load/verify.js';

export interface RepositoryOptions extends Partial<WriterOptions> {
  readonly cacheBytes?: number;
}

/** A session, and the only branch of it that a reader may see, if it may not see all. */
export interface SessionReach {
  readonly key: string;
  readonly confinedTo?: string;
}

/** Sessions on an event log: the one way in for commands, and for reads of a single session. */
export class SessionRepository {
  readonly trimmedReads: TrimmedReads;
  private readonly chunks: Chunks;
  private readonly reader: EventReader;
  private readonly cache: SessionCache;
  private readonly writer: SessionWriter;
  private readonly importer: BundleImporter;
  private readonly states = new States();
  private readonly served = new WeakSet<Caller>();

  constructor(
    private readonly log: EventLog,
    options: RepositoryOptions = {},
  ) {
    const { cacheBytes = 256 * 1024 * 1024, ...writerOptions } = options;
    this.chunks = new Chunks(log);
    this.trimmedReads = new TrimmedReads(log, this.chunks);
    this.reader = new EventReader(log, this.chunks);
    this.cache = new SessionCache(this.reader, cacheBytes);
    this.importer = new BundleImporter(log, this.cache, this.chunks, options.now ?? Date.now);
    this.writer = new SessionWriter(log, this.cache, this.chunks, {
      now: Date.now,
      conflictDeadlineMs: 20_000,
      onCommit: () => undefined,
      onConflict: () => undefined,
      ...writerOptions,
    });
  }

  async execute(key: string, caller: Caller, decision: Decision): Promise<Executed> {
    checkSessionKey(key);
    const executed = await this.writer.execute(key, caller, decision).catch(rethrowAsProblem);
    // With a key, it may be a retry of what is stored.
    if (executed.events.length > 0 || caller.request) this.served.add(caller);
    return executed;
  }

  /** Whether a command has been stored for this very object, of which each request has its own. */
  hasStoredFor(caller: Caller): boolean {
    return this.served.has(caller);
  }

  /** The key's session as it stands, even if it has been deleted or never existed. */
  async head(key: string): Promise<Head> {
    checkSessionKey(key);
    return this.cache.current(key).catch(rethrowAsProblem);
  }

  async peek(key: string): Promise<Session> {
    return (await this.head(key)).session;
  }

  isLoaded(key: string): boolean {
    return this.cache.known(key) !== undefined;
  }

  async load(key: string): Promise<Session> {
    const session = await this.peek(key);
    detailsOf(session);
    return session;
  }

  async within({ key, confinedTo }: SessionReach): Promise<Session> {
    return confine(await this.load(key), confinedTo);
  }

  async bodies(session: Session, refs: readonly BodyRef[]): Promise<Uint8Array[]> {
    try {
      return await this.reader.bodies(sessionStream(session.key), refs);
    } catch (error) {
      throw await this.explain(session, error);
    }
  }

  /** Without loading the session. Undefined if it has been deleted. */
  async bodiesIfKept(key: string, refs: readonly BodyRef[]): Promise<Uint8Array[] | undefined> {
    try {
      return await this.reader.bodies(sessionStream(key), refs);
    } catch (error) {
      return error instanceof MissingData ? undefined : rethrowAsProblem(error);
    }
  }

  /** Without loading the session. Those that a deletion has removed are left out. */
  eventsAt(key: string, revisions: readonly number[]): Promise<StoredEvent[]> {
    return this.decoded(this.log.fetchHeads(sessionStream(key), revisions));
  }

  /** As `eventsAt`. */
  eventsFrom(key: string, from: number, limit: number): Promise<StoredEvent[]> {
    return this.decoded(this.log.read(sessionStream(key), from, limit));
  }

  private decoded(read: Promise<RecordHead[]>): Promise<StoredEvent[]> {
    return read.then((records) => this.reader.decodeAll(records)).catch(rethrowAsProblem);
  }

  async texts(session: Session, refs: readonly BodyRef[]): Promise<string[]> {
    const decoder = new TextDecoder();
    return (await this.bodies(session, refs)).map((body) => decoder.decode(body));
  }

  /** The state at an entry, as JSON text. */
  stateAt(session: Session, entry: Entry): Promise<string> {
    return this.states.textOf(session.key, entry.path.state, (refs) => this.texts(session, refs));
  }

  /** The events that made `session`, from a revision on, and none from before its last deletion. */
  async *events(session: Session, from: number, pageSize?: number): AsyncGenerator<StoredEvent> {
    let next = Math.max(from, session.deletions.at(-1)?.revision ?? 0);
    try {
      for await (const page of this.reader.pages(sessionStream(session.key), next, pageSize)) {
        for (const record of page) {
          if (next > revisionOf(session)) return;
          if (record.revision !== next++) throw new MissingData();
          yield await this.reader.decode(record);
        }
      }
    } catch (error) {
      throw await this.explain(session, error);
    }
  }

  async verify(key: string): Promise<Verification> {
    checkSessionKey(key);
    const verdict = await verifyStream(this.reader, sessionStream(key)).catch(rethrowAsProblem);
    if (!verdict) throw sessionNotFound(key);
    return verdict;
  }

  /** Every event and body of a session as it stands now, as the text of a file. */
  async bundle(key: string): Promise<AsyncGenerator<string>> {
    const head = await this.head(key);
    detailsOf(head.session);
    if (head.isPartial) throw stillImporting();
    return this.explained(head.session, bundleOf(this.reader, head));
  }

  async importBundle(request: BundleImport): Promise<BundleReport> {
    checkSessionKey(request.key);
    return this.importer.import(request).catch((error: unknown) => {
      throw error instanceof LogError
        ? new Problem(
            'unavailable',
            `${error.message} A part of the bundle may be stored: import it again to finish.`,
          )
        : error;
    });
  }

  /** Removes what the key's deleted sessions stored. Safe to repeat, and after a crash it must be. */
  async purge(key: string): Promise<void> {
    const { deletions } = await this.peek(key);
    const last = deletions.at(-1);
    if (!last) return;
    try {
      for (const life of deletions.keys()) {
        await this.chunks.erase(chunkStream(key, life));
        await this.chunks.erase(readsStream(key, life));
      }
      await this.log.truncate(sessionStream(key), last.revision);
    } catch (error) {
      throw toProblem(error);
    }
  }

  private async *explained<Item>(
    session: Session,
    items: AsyncIterable<Item>,
  ): AsyncGenerator<Item> {
    try {
      yield* items;
    } catch (error) {
      throw await this.explain(session, error);
    }
  }

  private async explain(session: Session, error: unknown): Promise<unknown> {
    if (!(error instanceof MissingData)) return toProblem(error);
    const { deletions } = await this.peek(session.key);
    const deletedMeanwhile = deletions.length > session.deletions.length;
    return deletedMeanwhile
      ? sessionNotFound(session.key)
      : damaged('some of its bytes are missing');
  }
}
