import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import {
  lastRemovalOf,
  locateBodies,
  required,
  revisionOf,
  type Entry,
  type NewEvent,
  type Session,
} from '#domain';
import { sessionStream, type Head, type SessionStore } from '#session-store';
import { skeletonChanges } from './skeleton.js';
import { LARGEST_VALUE, type Cursor, type StoredBody, type WindowStore } from './window-store.js';

const TRIES = 4;
/** When more sessions than this are being updated in Redis, each pauses between updates, so that more are combined. */
const BUSY_SESSIONS = 16;
const REST_MS = 200;
const UPDATES_AT_ONCE = 16;
/** Updates past these limits are dropped, or lose their bodies. That is safe: the cache catches up at its next use. */
const MAX_WAITING_SESSIONS = 1000;
const MAX_WAITING_BYTES = 32 * 1024 * 1024;
/** Roughly the memory that a waiting body takes besides its text. */
const BYTES_PER_BODY = 250;

interface Update {
  /** The last event that the session's cache in Redis has probably applied. */
  readonly expected: Cursor | undefined;
  readonly head: Head;
  readonly bodies: readonly StoredBody[];
}

const bytesOf = (bodies: readonly StoredBody[]): number =>
  bodies.reduce((sum, { ref }) => sum + ref.bytes + BYTES_PER_BODY, 0);

/** Copies a body that is a small part of a large buffer, which it would otherwise keep in memory. */
const detached = ({ ref, content }: StoredBody): StoredBody => ({
  ref,
  content:
    content.buffer.byteLength > 2 * content.length + Buffer.poolSize
      ? Buffer.from(content)
      : content,
});

function combined(first: Update, second: Update): Update {
  const { head } =
    revisionOf(second.head.session) > revisionOf(first.head.session) ? second : first;
  const bodies = [first, second]
    .filter((update) => lastRemovalOf(update.head.session) === lastRemovalOf(head.session))
    .flatMap((update) => update.bodies);
  return { expected: first.expected, head, bodies };
}

function cursorOf({ session, hash }: Head): Cursor | undefined {
  return session.last && { revision: revisionOf(session), hash };
}

/** Returns the event's message bodies to cache in Redis. An imported transcript file can be huge, so it is cached on read. */
export function messageBodiesOf(event: NewEvent): StoredBody[] {
  if (event.type === 'MessagesAppended' && event.data.asLines) return [];
  const messages =
    event.type === 'MessagesAppended' || event.type === 'BranchCompacted'
      ? event.data.messages
      : event.type === 'MergeSummarized'
        ? [event.data.messages.opening, event.data.messages.summary, event.data.messages.closing]
        : [];
  const locate = locateBodies(event);
  return messages
    .filter((message) => message.role !== undefined || 'compacts' in message)
    .map(({ body }) => ({
      ref: locate(body),
      content: required(event.bodies[body], 'body').content,
    }));
}

/** Updates the windows in Redis to match a loaded session. Updates may safely come from any instance, twice or late. */
export class WindowUpdater {
  private readonly waiting = new Map<string, Update>();
  private readonly running = new Map<string, Promise<void>>();
  private readonly limit = pLimit(UPDATES_AT_ONCE);
  /** The memory of the bodies in waiting and running updates. */
  private heldBytes = 0;

  constructor(
    private readonly sessions: Pick<SessionStore, 'loader' | 'events' | 'bodies'>,
    private readonly store: WindowStore,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** Schedules an update in the background. Updates that wait for the same session are combined. */
  request(before: Head, head: Head, bodies: StoredBody[]): void {
    const { key } = head.session;
    const waiting = this.waiting.get(key);
    const isRemoval = lastRemovalOf(head.session) > lastRemovalOf(before.session);
    if (!waiting && !isRemoval && this.waiting.size >= MAX_WAITING_SESSIONS) return;
    const small = bodies.filter(({ ref }) => ref.bytes <= LARGEST_VALUE);
    const fits = this.heldBytes + bytesOf(small) <= MAX_WAITING_BYTES;
    const added = { expected: cursorOf(before), head, bodies: fits ? small.map(detached) : [] };
    const update = waiting ? combined(waiting, added) : added;
    this.heldBytes += bytesOf(update.bodies) - bytesOf(waiting?.bodies ?? []);
    this.waiting.set(key, update);
    if (!this.running.has(key)) this.running.set(key, this.drain(key));
  }

  async finished(): Promise<void> {
    await Promise.all(this.running.values());
  }

  /** Brings a session's cached contexts to the session's revision, unless they are at a later one. */
  private async apply({ expected: guess, head, bodies }: Update): Promise<void> {
    const { session } = head;
    const cursor = required(cursorOf(head), 'event');
    const removedAt = lastRemovalOf(session);
    let expected = guess;
    let isInLog = true;

    for (let tries = 0; tries < TRIES; tries++) {
      const from = isInLog && expected && expected.revision > removedAt ? expected.revision : -1;
      const fields = await skeletonChanges(session, from, (entry) => this.stateOf(session, entry));
      const stored = await this.store.write(sessionStream(session.key), {
        expected,
        cursor,
        // Changes that are too large empty the hash. Readers take a missing field as a miss, but would trust an outdated one.
        clear: from === -1 || !fields,
        removedAt,
        fields: [...(fields ?? [])],
        bodies: fields ? bodies : [],
      });
      if (stored?.hash === cursor.hash) {
        if (tries > 0 && from === -1) await this.undoIfRemoved(head, cursor);
        return;
      }

      // If the event log lacks the last event that the cache applied, the cache predates a deletion or a restored backup.
      const [event] = stored ? await this.sessions.events.at(session.key, [stored.revision]) : [];
      isInLog = event !== undefined && event.hash === stored?.hash;
      if (isInLog && stored && stored.revision > cursor.revision) return;
      expected = stored;
    }
  }

  private async stateOf(session: Session, entry: Entry): Promise<string | undefined> {
    if ((entry.path.state?.body.bytes ?? 0) > LARGEST_VALUE) return undefined;
    const state = await this.sessions.bodies.stateAt(session, entry);
    return state.length <= LARGEST_VALUE ? state : undefined;
  }

  /** Removes a window that was rebuilt just after a deletion or an erasure, which can happen if Redis evicted the hash. */
  private async undoIfRemoved(head: Head, { hash, revision }: Cursor): Promise<void> {
    const { key } = head.session;
    const [last, later] = await this.sessions.events.from(key, revision, 2);
    if (last?.hash === hash && !later) return;
    const current = await this.sessions.loader.head(key);
    if (lastRemovalOf(current.session) !== lastRemovalOf(head.session))
      this.request(head, current, []);
  }

  private async drain(key: string): Promise<void> {
    while (this.waiting.has(key)) {
      await this.limit(async () => {
        const update = required(this.waiting.get(key), 'update');
        this.waiting.delete(key);
        await this.apply(update).catch(this.onFailure);
        this.heldBytes -= bytesOf(update.bodies);
      });
      if (this.running.size > BUSY_SESSIONS) await sleep(REST_MS);
    }
    this.running.delete(key);
  }
}
