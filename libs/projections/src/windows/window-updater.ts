import { setTimeout as sleep } from 'node:timers/promises';
import { locateBodies, required, revisionOf, type NewEvent } from '#domain';
import { sessionStream, type Head, type SessionStore } from '#session-store';
import { skeletonChanges } from './skeleton.js';
import { LARGEST_VALUE, type Cursor, type StoredBody, type WindowStore } from './window-store.js';

const TRIES = 4;
/** When more sessions than this are being updated in Redis, each pauses between updates, so that more are combined. */
const BUSY_SESSIONS = 16;
const REST_MS = 200;

interface Update {
  /** The last event that the session's cache in Redis has probably applied. */
  readonly expected: Cursor | undefined;
  readonly head: Head;
  readonly bodies: readonly StoredBody[];
}

function combined(first: Update, second: Update): Update {
  const { head } =
    revisionOf(second.head.session) > revisionOf(first.head.session) ? second : first;
  const bodies = [first, second]
    .filter((update) => update.head.session.deletions.length === head.session.deletions.length)
    .flatMap((update) => update.bodies);
  return { expected: first.expected, head, bodies };
}

export function cursorOf({ session, hash }: Head): Cursor | undefined {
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

  constructor(
    private readonly sessions: Pick<SessionStore, 'loader' | 'events' | 'bodies'>,
    private readonly store: WindowStore,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** Schedules an update in the background. Updates that wait for the same session are combined. */
  request(before: Head, head: Head, bodies: StoredBody[]): void {
    const { key } = head.session;
    const waiting = this.waiting.get(key);
    const update = { expected: cursorOf(before), head, bodies };
    this.waiting.set(key, waiting ? combined(waiting, update) : update);
    if (!this.running.has(key)) this.running.set(key, this.drain(key));
  }

  async finished(): Promise<void> {
    await Promise.all(this.running.values());
  }

  /** Updates a session's cached contexts. Returns true if they are now at the session's revision or a later one. */
  async apply({ expected: guess, head, bodies }: Update): Promise<boolean> {
    const { session } = head;
    const cursor = required(cursorOf(head), 'event');
    const deletedAt = session.deletions.at(-1)?.revision ?? -1;
    let expected = guess;
    let isInLog = true;

    for (let tries = 0; tries < TRIES; tries++) {
      const from = isInLog && expected && expected.revision >= deletedAt ? expected.revision : -1;
      const { set, states, remove } = skeletonChanges(session, from);
      for (const [field, entry] of states) {
        const state = await this.sessions.bodies.stateAt(session, entry);
        if (state.length <= LARGEST_VALUE) set.set(field, state);
      }
      const stored = await this.store.write(sessionStream(session.key), {
        expected,
        cursor,
        clear: from === -1,
        incarnation: session.deletions.length,
        fields: [...set, ...remove.map((field) => [field, ''] as const)],
        bodies,
      });
      if (stored?.hash === cursor.hash) {
        if (tries > 0 && from === -1) await this.undoIfDeleted(head, cursor);
        return true;
      }

      // If the event log lacks the last event that the cache applied, the cache predates a deletion or a restored backup.
      const [event] = stored ? await this.sessions.events.at(session.key, [stored.revision]) : [];
      isInLog = event !== undefined && event.hash === stored?.hash;
      if (isInLog && stored && stored.revision > cursor.revision) return true;
      expected = stored;
    }
    return false;
  }

  /** Removes a window that was rebuilt just after its session was deleted, which can happen if Redis evicted the hash. */
  private async undoIfDeleted(head: Head, { revision }: Cursor): Promise<void> {
    const { key } = head.session;
    if ((await this.sessions.events.at(key, [revision])).length > 0) return;
    const current = await this.sessions.loader.head(key);
    if (current.hash !== head.hash) this.request(head, current, []);
  }

  private async drain(key: string): Promise<void> {
    for (let update = this.waiting.get(key); update; update = this.waiting.get(key)) {
      this.waiting.delete(key);
      await this.apply(update).catch(this.onFailure);
      if (this.running.size > BUSY_SESSIONS) await sleep(REST_MS);
    }
    this.running.delete(key);
  }
}
