import {
  branchOf,
  currentBody,
  lastRemovalOf,
  required,
  type BodyRef,
  type ContextFacts,
  type SessionEvent,
} from '#domain';
import { sessionStream, type Commit, type Head, type SessionStore } from '#session-store';
import type { CatalogView } from '../catalog/rows.js';
import { RedisAway, type RedisLink } from '../redis/redis-link.js';
import { DeletedWindows } from './deleted-windows.js';
import { isCacheable, type WindowMessage } from './skeleton.js';
import {
  LARGEST_VALUE,
  WindowStore,
  type CachedBodies,
  type StoredWindow,
} from './window-store.js';
import { messageBodiesOf, WindowUpdater } from './window-updater.js';

/** A cached context that is more events behind the log than this is treated as stale, without checking those events. */
const MAX_EVENTS_BEHIND = 32;

/** A read of more bytes of bodies than this goes to the log, since a read from Redis holds all its bodies at once. */
export const MAX_READ_BYTES = 16 * 1024 * 1024;

const isTooLarge = (refs: readonly BodyRef[]): boolean =>
  refs.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_READ_BYTES;

/** A context with all that an answer needs, whether it came from Redis or from a loaded session. */
export interface ContextWindow {
  readonly revision: number;
  /** `hasErasures` is set if the session has had an erasure. */
  readonly facts: ContextFacts & { readonly hasErasures?: true };
  readonly state: Uint8Array | string | undefined;
  readonly messages: readonly WindowMessage[];
  readonly bodies: readonly Uint8Array[];
}

export interface WindowOptions {
  readonly idleMs: number;
  readonly identity: () => Promise<string>;
  readonly onRead: (what: 'window' | 'body', result: 'hit' | 'miss', count: number) => void;
  /** Called with errors of background updates, except outages of Redis. */
  readonly onFailure: (error: unknown) => void;
}

function ignoreOutage(error: unknown): undefined {
  if (error instanceof RedisAway) return undefined;
  throw error;
}

/** Caches each branch's context window in Redis. Anything that Redis lacks is read from the log. */
export class Windows {
  private readonly store: WindowStore;
  private readonly updater: WindowUpdater;
  private readonly deleted: DeletedWindows;

  constructor(
    private readonly sessions: Pick<SessionStore, 'loader' | 'events' | 'bodies'>,
    private readonly redis: RedisLink,
    private readonly options: WindowOptions,
  ) {
    this.store = new WindowStore(redis, options.identity, options.idleMs);
    this.deleted = new DeletedWindows(redis, this.store, options.identity);
    this.updater = new WindowUpdater(sessions, this.store, (error) => {
      if (!(error instanceof RedisAway)) options.onFailure(error);
    });
  }

  project({ before, after, events }: Commit): void {
    // A full Redis still takes a deletion.
    const removedAt = lastRemovalOf(after.session);
    if (!(removedAt > lastRemovalOf(before.session) ? this.redis.isUp : this.redis.takesWrites))
      return;
    // The commit that makes a session too large empties its hash, and later ones leave Redis alone.
    if (!isCacheable(before.session) && !isCacheable(after.session)) return;
    const sinceRemoval = events.filter(({ revision }) => revision > removedAt);
    this.updater.request(before, after, sinceRemoval.flatMap(messageBodiesOf));
  }

  /** Returns a branch's whole context without loading its session, or undefined if Redis lacks it or is out of date. */
  async context(key: string, branch: string | undefined): Promise<ContextWindow | undefined> {
    const window = await this.store.read(sessionStream(key), branch).catch(ignoreOutage);
    const context = window && (await this.complete(key, window, branch === undefined));
    this.options.onRead('window', context ? 'hit' : 'miss', 1);
    return context;
  }

  /** Reads bodies from Redis, or else from the event log, and caches them. `catchUp` also updates the cached message lists. */
  async bodies(head: Head, wanted: readonly BodyRef[], catchUp: boolean): Promise<Uint8Array[]> {
    const refs = wanted.map((ref) => currentBody(head.session, ref));
    if (!isCacheable(head.session) || isTooLarge(refs))
      return this.sessions.bodies.bytes(head.session, refs);
    const { bodies: cached, hasRoom } = await this.cached(head.session.key, refs);
    const missing = refs.filter((_, at) => !cached[at]);
    const read = await this.sessions.bodies.bytes(head.session, missing);
    const fresh = (hasRoom ? missing : [])
      .map((ref, at) => ({ ref, content: required(read[at], 'body') }))
      .filter(({ ref }) => ref.bytes <= LARGEST_VALUE);
    if (this.redis.takesWrites && (catchUp || fresh.length > 0))
      this.updater.request(head, head, fresh);
    return filledIn(refs, cached, read);
  }

  /** Removes from Redis what it still has from before the deletions and erasures that the catalog lists. Does nothing during an outage. */
  async forgetRemoved(view: CatalogView): Promise<void> {
    await this.deleted.sweep(view).catch(ignoreOutage);
  }

  /** Removes what was cached before the erasure at `revision`. Throws if Redis cannot be reached. */
  async forget(key: string, revision: number): Promise<void> {
    for (const { hash, event } of await this.sessions.events.at(key, [revision]))
      await this.store.forget(sessionStream(key), { revision, hash, time: event.time });
  }

  /** Removes all windows. Each is rebuilt when its session is next used. */
  clear(): Promise<void> {
    return this.store.clear();
  }

  finished(): Promise<void> {
    return this.updater.finished();
  }

  private async complete(
    key: string,
    window: StoredWindow,
    isOfActive: boolean,
  ): Promise<ContextWindow | undefined> {
    const refs = window.messages.map(({ body }) => body);
    if (isTooLarge(refs)) return undefined;
    const [revision, { bodies: cached }] = await Promise.all([
      this.revisionIfCurrent(key, window, isOfActive),
      this.cached(key, refs),
    ]);
    const missing = refs.filter((_, at) => !cached[at]);
    // Report a cache miss if Redis lacks a body small enough to cache. The caller then loads the session, which caches it.
    if (revision === undefined || missing.some(({ bytes }) => bytes <= LARGEST_VALUE))
      return undefined;
    const large = await this.sessions.bodies.stored(key, missing);
    if (!large.every((body) => body !== undefined)) return undefined;
    return { ...window, revision, bodies: filledIn(refs, cached, large) };
  }

  /** Returns the session's revision if the cached context is still valid: its last event exists, and no later one affects it. */
  private async revisionIfCurrent(
    key: string,
    { cursor, facts }: StoredWindow,
    isOfActive: boolean,
  ): Promise<number | undefined> {
    const [last, ...later] = await this.sessions.events.from(
      key,
      cursor.revision,
      MAX_EVENTS_BEHIND + 1,
    );
    const affectsBranch = (event: SessionEvent): boolean =>
      branchOf(event) === facts.branch ||
      event.type === 'SessionDeleted' ||
      event.type === 'BodiesErased' ||
      (isOfActive && event.type === 'BranchSwitched');
    const isCurrent =
      last?.hash === cursor.hash &&
      later.length < MAX_EVENTS_BEHIND &&
      !later.some(({ event }) => affectsBranch(event));
    return isCurrent
      ? (later.findLast(({ event }) => event.end) ?? last).event.revision
      : undefined;
  }

  private async cached(key: string, refs: readonly BodyRef[]): Promise<CachedBodies> {
    const read = await this.store.bodies(sessionStream(key), refs).catch(ignoreOutage);
    const cached = read ?? { bodies: [], hasRoom: false };
    const hits = cached.bodies.filter((body) => body !== null).length;
    this.options.onRead('body', 'hit', hits);
    this.options.onRead('body', 'miss', refs.length - hits);
    return cached;
  }
}

function filledIn(
  refs: readonly BodyRef[],
  cached: readonly (Uint8Array | null)[],
  others: readonly Uint8Array[],
): Uint8Array[] {
  let next = 0;
  return refs.map((_, at) => cached[at] ?? required(others[next++], 'body'));
}
