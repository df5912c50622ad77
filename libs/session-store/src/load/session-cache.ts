import { LRUCache } from 'lru-cache';
import { Problem, revisionOf } from '#domain';
import type { EventLog } from '#event-log';
import { readHeader } from '../records/envelope.js';
import { sessionStream } from '../records/streams.js';
import { emptyHead, MAX_UNSAVED_BYTES, holdsErasedHeaders, type Head } from '../snapshots/head.js';
import { Snapshots, type SnapshotOptions } from '../snapshots/snapshots.js';

/** The most sessions in memory. Only small ones reach this before the byte limit, and they reload in milliseconds. */
const MAX_SESSIONS = 1000;
const BYTES_PER_SESSION = 4000;

export interface CacheOptions extends SnapshotOptions {
  /** The limit on the memory of the objects that no snapshot has yet. */
  readonly cacheBytes: number;
  /** A session that cannot be saved is refused once it takes this much memory. */
  readonly mostUnsavedBytes: number;
  /** A session is saved after this many events, which limits the replay after a crash. */
  readonly saveAfterEvents: number;
  /** A session that has this many bytes unsaved is saved once nobody has written to it for `idleMs`. */
  readonly saveWhenIdleBytes: number;
  readonly idleMs: number;
}

/** Remembers how far each session has been loaded: in memory, and for long sessions also in a snapshot. */
export class SessionCache {
  readonly snapshots: Snapshots;
  private readonly heads: LRUCache<string, Head>;
  private readonly idleTimers = new Map<string, NodeJS.Timeout>();
  /** The saves in progress, each with its session's key. */
  private readonly saving = new Map<Promise<unknown>, string>();

  constructor(
    private readonly log: EventLog,
    private readonly options: CacheOptions,
  ) {
    this.snapshots = new Snapshots(options);
    const maxSize = options.cacheBytes;
    this.heads = new LRUCache({
      max: MAX_SESSIONS,
      maxSize,
      // A session that cannot be saved, as on a full disk, counts as filling the cache, so that it is not reloaded each time.
      sizeCalculation: ({ unsaved }) => Math.min(BYTES_PER_SESSION + unsaved.bytes, maxSize),
    });
  }

  inMemory(key: string): Head | undefined {
    const head = this.heads.get(key);
    if (!head?.snapshot?.objects.isLost) return head;
    this.heads.delete(key);
    return undefined;
  }

  /** Reads the session's snapshot. Drops it if the log has another history, as after a backup was restored. */
  async onDisk(key: string): Promise<Head | undefined> {
    const head = await this.snapshots.open(sessionStream(key));
    return head && this.ifInLog(head);
  }

  /** Keeps the head, unless a later one is known. */
  remember(head: Head): void {
    const { key } = head.session;
    if (holdsErasedHeaders(head)) {
      this.forget(key, revisionOf(head.session));
      return;
    }
    const known = this.inMemory(key);
    const isLater = revisionOf(head.session) > (known ? revisionOf(known.session) : -1);
    if (head.isStub || !(isLater || head === known)) return;
    if (isLater) {
      this.heads.set(key, head);
      this.cancelIdleSave(key);
    }
    if (head.unsaved.bytes >= this.options.saveWhenIdleBytes && !this.idleTimers.has(key))
      this.idleTimers.set(key, setTimeout(() => this.saveIdle(key), this.options.idleMs).unref());
  }

  /** Drops the session from memory, unless its replay began after the log had reached `revision`. */
  forget(key: string, revision: number): void {
    if ((this.heads.peek(key)?.replayedAfter ?? -1) < revision) this.heads.delete(key);
  }

  /** The start of a replay that will see no header from before the erasures that the log has applied so far. */
  async freshStart(key: string, appliedAt: number): Promise<Head> {
    this.forget(key, appliedAt);
    const saved = await this.onDisk(key);
    if (saved && (saved.replayedAfter ?? -1) >= appliedAt) return saved;
    if (saved?.snapshot) await this.snapshots.reject(saved.snapshot.objects.id);
    return this.empty(key);
  }

  /** The start of a replay from the first event. */
  async empty(key: string): Promise<Head> {
    return { ...emptyHead(key), replayedAfter: await this.log.lastRevision(sessionStream(key)) };
  }

  /** Keeps a save from overlapping with a write. The write's result would be based on an outdated snapshot, and be replayed. */
  async beforeWrite(key: string): Promise<void> {
    this.cancelIdleSave(key);
    for (const [saved, savedKey] of this.saving)
      if (savedKey === key) await saved.catch(() => undefined);
  }

  /** Whether the process that has just written to a session should save it before it writes again. */
  isDue(head: Head): boolean {
    const { unsaved } = head;
    if (holdsErasedHeaders(head)) return false;
    return unsaved.events >= this.options.saveAfterEvents || unsaved.bytes >= MAX_UNSAVED_BYTES;
  }

  /** Saves a session, and returns the head to go on with. Undefined means that the session has to be loaded again. */
  save(head: Head): Promise<Head | undefined> {
    this.cancelIdleSave(head.session.key);
    return this.track(head.session.key, this.saveAndReplace(head));
  }

  private track<Result>(key: string, save: Promise<Result>): Promise<Result> {
    const saved = save.finally(() => this.saving.delete(saved));
    this.saving.set(saved, key);
    return saved;
  }

  private async saveAndReplace(head: Head): Promise<Head | undefined> {
    const { key } = head.session;
    let saved = await this.snapshots.save(sessionStream(key), head);
    // Another process may have deleted and purged the session meanwhile, and nothing else would remove a new snapshot.
    if (saved?.snapshot && !head.snapshot) saved = await this.ifInLog(saved);
    const known = this.heads.peek(key);
    const isReplaced =
      known && saved !== head && revisionOf(known.session) <= revisionOf(head.session);
    if (isReplaced) this.heads.set(key, saved);
    if (saved === head && head.unsaved.bytes > this.options.mostUnsavedBytes) {
      this.heads.delete(key);
      throw new Problem(
        'unavailable',
        'The session is too long to be held in memory, and its snapshot cannot be saved. Check that the data folder has room, and try again.',
      );
    }
    return saved;
  }

  /** Saves the sessions that were waiting to be idle, so that the next process opens them at once. */
  async close(): Promise<void> {
    for (const key of [...this.idleTimers.keys()]) this.saveIdle(key);
    await Promise.allSettled(this.saving.keys());
    await this.snapshots.close();
  }

  private cancelIdleSave(key: string): void {
    clearTimeout(this.idleTimers.get(key));
    this.idleTimers.delete(key);
  }

  private saveIdle(key: string): void {
    this.cancelIdleSave(key);
    const head = this.heads.peek(key);
    if (!head || head.unsaved.bytes < this.options.saveWhenIdleBytes) return;
    void this.track(key, this.saveIfCurrent(head)).catch(this.options.onFailure);
  }

  /** Another process may have erased text since the head was loaded, and a new snapshot could then bring a title back. */
  private async saveIfCurrent(head: Head): Promise<void> {
    const { session, snapshot } = head;
    if (
      snapshot ||
      (await this.log.lastRevision(sessionStream(session.key))) === revisionOf(session)
    )
      await this.saveAndReplace(head);
  }

  /** The hash of the head's last event covers all events before it, so only that one is compared. */
  private async ifInLog(head: Head): Promise<Head | undefined> {
    const { session, hash, snapshot } = head;
    const [record] = await this.log.fetchHeads(sessionStream(session.key), [revisionOf(session)]);
    if (record && readHeader(record.header).frame.hash === hash) return head;
    if (snapshot) await this.snapshots.reject(snapshot.objects.id);
    return undefined;
  }
}
